"""Reads one compilation into the IR. What has no model is left out, and all that it names is let go of."""

from pycparser import c_ast

from pathproof.facts import sites
from pathproof.facts.c.calls import Calls
from pathproof.facts.c.conditions import Conditions
from pathproof.facts.c.declarations import Declarations, name_token
from pathproof.facts.c.expressions import Expressions
from pathproof.facts.c.graph import GraphBuilder
from pathproof.facts.c.limits import TooLarge
from pathproof.facts.c.lowering import Lowering, Named
from pathproof.facts.c.nodes import Asm, Ast, CannotModel
from pathproof.facts.c.operands import Operand, variable
from pathproof.facts.c.parser import External
from pathproof.facts.c.statements import Statements, names_in_assembly
from pathproof.facts.c.tokens import Origin, Preprocessed, digest, is_identifier, tokenize
from pathproof.facts.c.type_reader import TypeReader
from pathproof.facts.c.types import FunctionType
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import check_syntax
from pathproof.facts.ir import Function, Parameter, Span, Storage, Symbol, Trait, Unit, Unmodelled

_SYMBOL_PRAGMAS = ("weak", "redefine_extname")


def read_unit(compilation: Compilation, preprocessed: str, number: int) -> Unit:
    """`number` keeps the keys of its static symbols apart from those of other units."""
    return lower_unit(compilation, tokenize(preprocessed, compilation.directory), number)


def lower_unit(compilation: Compilation, tokens: Preprocessed, number: int) -> Unit:
    cx = lower(compilation, tokens, number, all_prototypes=False)
    unit = cx.unit
    vars(cx).clear()  # Its parts point back at it, so the tokens would otherwise wait for the garbage collector.
    return unit


def lower(compilation: Compilation, tokens: Preprocessed, number: int, all_prototypes: bool = True) -> Lowering:
    """Besides the unit, this has the C types of all that is in scope at the end of the file."""
    cx = Lowering(compilation, tokens, number, all_prototypes)
    cx.unit.digest = digest(tokens)
    cx.types, cx.declarations, cx.expressions = TypeReader(cx), Declarations(cx), Expressions(cx)
    cx.conditions, cx.calls, cx.statements = Conditions(cx), Calls(cx), Statements(cx)
    cx.unit.uncontrolled_names |= {
        name for _, words in tokens.pragmas if words[:1] and words[0] in _SYMBOL_PRAGMAS for name in words[1:]
    }
    checked = False
    for external in cx.parser.externals():
        failure = external.failure or _lower_external(cx, external)
        if failure:
            # A compiler may take minutes over what is too large.
            if not (checked or isinstance(failure, TooLarge)):
                check_syntax(compilation)
            checked = True
            _let_go(cx, external.tokens, str(failure))
    # Options may still name them.
    cx.unit.symbols += [Symbol(name, name, Storage.EXTERN, signature="") for name in cx.parser.unused_prototypes]
    return cx


def _lower_external(cx: Lowering, external: External) -> CannotModel | None:
    """Returns why it failed, if it did."""
    try:
        for node in external.nodes:
            if isinstance(node, c_ast.FuncDef):
                _define_function(cx, node, external.tokens)
            elif isinstance(node, Asm):
                cx.unit.uncontrolled_names |= names_in_assembly(node.template)
            else:
                cx.declarations.declare(node)
    except CannotModel as error:
        return error
    except RecursionError:
        return TooLarge()
    finally:
        cx.end_external()
    return None


def _let_go(cx: Lowering, tokens: range, reason: str) -> None:
    words = cx.tokens.words[tokens.start : tokens.stop]
    cx.unit.uncontrolled_names |= {word for word in words if is_identifier(word)}
    cx.unit.uncontrolled_names |= {name for word in words if word[0] == '"' for name in names_in_assembly(word)}
    if not cx.tokens.origins[tokens.start].in_system_header:
        last = tokens.start + max(words.index("{") - 1, 0) if "{" in words else tokens.stop - 1
        cx.unit.unmodelled.append(Unmodelled(cx.source.span(tokens.start, last), reason))


def _define_function(cx: Lowering, node: Ast, tokens: range) -> None:
    declaration = node.decl
    type = cx.types.of(declaration)
    if not isinstance(type, FunctionType) or not isinstance(declaration.type, c_ast.FuncDecl):
        raise CannotModel("something that is not a function has a body")
    symbol = cx.declarations.declare_linked(declaration, type).symbol
    name = name_token(declaration)
    origin = cx.tokens.origins[name]
    if origin.in_system_header and symbol.storage is Storage.EXTERN:
        return  # An inline copy of a library function, which keeps its contract.
    if any(name in cx.tokens.macros for name in ("_OPENMP", "_OPENACC")) and any(
        at in tokens and words[:1] in (["omp"], ["acc"]) for at, words in cx.tokens.pragmas
    ):
        raise CannotModel("it runs in parallel under a #pragma")
    if "extern" in declaration.storage and "inline" in declaration.funcspec:
        symbol.traits |= Trait.WEAK  # In GNU C a call may go to another definition.
    cx.graph, cx.is_silent = GraphBuilder(type.result), origin.in_system_header
    span = Span(origin.file, origin.line, 1, 0, symbol.name) if cx.is_silent else cx.source.span(name, name)
    cx.graph.mark(None if cx.is_silent else span)
    with cx.scope():
        parameters = cx.parameters[symbol] = _receive_parameters(cx, node, type)
        cx.graph.forget_sites()
        cx.statements.lower_all(node.body.block_items or [])
        cx.statements.run_cleanups()
    nodes = cx.graph.finish()
    symbol.traits |= Trait.DEFINED
    in_header = _is_in_header(origin, cx.tokens.main)
    scalars = [each.type.scalar for each in parameters]
    function = Function(symbol, span, nodes, cx.graph.unsequenced, scalars, in_header, cx.operators.wraps)
    if not cx.is_silent and not any(each.name == "naked" for each in cx.types.attributes(declaration)):
        last = tokens.stop - 1
        may_lack_address = "inline" in declaration.funcspec and symbol.storage is Storage.EXTERN
        body = sites.Tokens(node.body.coord.column, last)
        function.site = sites.Definition(sites.Tokens(tokens.start, last), body, may_lack_address)
    cx.unit.functions.append(function)


def _is_in_header(origin: Origin, main: str) -> bool:
    """A #line directive that names a grammar does not let other files include the function."""
    if origin.in_system_header or origin.file == main:
        return False
    return origin.file.endswith(".h") or not (origin.holder == main or origin.holder.endswith(".c"))


def _receive_parameters(cx: Lowering, node: Ast, type: FunctionType) -> list[Named]:
    listed = node.decl.type.args.params if node.decl.type.args and type.parameters != () else []
    old_style = {each.name: each for each in node.param_decls or () if isinstance(each, c_ast.Decl)}
    parameters = []
    for index, each in enumerate(each for each in listed if not isinstance(each, c_ast.EllipsisParam)):
        declaration = old_style.get(each.name) if isinstance(each, c_ast.ID) else each
        if declaration is None:
            named = cx.scopes[-1].names[each.name] = Named(cx.new_symbol(each.name, Storage.LOCAL), cx.machine.int)
        else:
            named = cx.declarations.declare_parameter(declaration)
        token = None if cx.is_silent or not each.name else name_token(declaration) if declaration else each.coord.column
        span = None if token is None else cx.source.span(token, token)
        value = Operand(Parameter(index, named.type.scalar), named.type)
        cx.store(variable(named.symbol, named.type), value, span, each.name or "")
        parameters.append(named)
    return parameters
