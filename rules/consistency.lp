% Each answer is one path through a scene whose conditions agree with each other and with its assignments.
% With brave reasoning, hit/1 gives every wanted gate that lies on some such path; the rest are infeasible.
%
% C's numbers never appear. Each constant is given by its rank among the constants of the scene, and all that
% is known of a term is which of them it is at least, and which other terms it is less than.

#defined free/1.         % free(Gate): it may be on or off.
#defined exit/2.         % exit(Guard, Gate): one way on from the fork at Guard.
#defined closed/1.       % closed(Guard): all the exits of this fork are listed.
#defined all/2.          % all(Gate, Input): it is on if all its inputs are.
#defined any/2.          % any(Gate, Input): it is on if any of its inputs is.
#defined test/4.         % test(Gate, Term, Low, Past): it is on if Low <= Term < Past.
#defined requires/3.     % requires(Reason, Guard, Literal): a negative literal means that the gate is off.
#defined bounds/4.       % bounds(Term, Low, High, Past): Low <= Term <= High, and Past is High + 1.
#defined arm/4.          % arm(Reason, Term, Guard, Operand): Term equals Operand if Guard is on.
#defined compares/4.     % compares(Term, Operator, Left, Right): Term is 1 if that holds, and otherwise 0.
#defined traced/1.       % traced(Term): this comparison has few enough merges behind it to follow them all.
#defined given/1.        % given(Reason): it holds.
#defined optional/1.     % optional(Reason): it holds if it is assumed, so that a conflict can name it.
#defined asked/1.        % asked(Gate): the driver may ask whether it can be on.

{ given(Reason) } :- optional(Reason).

on(1).
{ on(Gate) } :- free(Gate).
{ on(Gate) : exit(Guard, Gate) } 1 :- on(Guard), exit(Guard, _).
:- closed(Guard), on(Guard), not on(Gate) : exit(Guard, Gate).
on(Gate) :- all(Gate, _), on(Input) : all(Gate, Input), Input > 0; not on(-Input) : all(Gate, Input), Input < 0.
on(Gate) :- any(Gate, Input), on(Input).
on(Gate) :- any(Gate, Input), Input < 0, not on(-Input).
on(Gate) :- test(Gate, Term, Low, Past), at_least(Term, Low), not at_least(Term, Past).

:- requires(Reason, Guard, Literal), Literal > 0, given(Reason), on(Guard), not on(Literal).
:- requires(Reason, Guard, Literal), Literal < 0, given(Reason), on(Guard), on(-Literal).

% A term is compared only with the constants that some condition leads back to it.
threshold(Term, Rank) :- test(_, Term, Rank, _).
threshold(Term, Rank) :- test(_, Term, _, Rank).
threshold(Operand, Rank) :- open(Term, Rank), arm(_, Term, _, Operand).
open(Term, Rank) :- threshold(Term, Rank), bounds(Term, Low, High, _), Low < Rank, Rank <= High.

at_least(Term, Rank) :- threshold(Term, Rank), bounds(Term, Low, _, _), Rank <= Low.
{ at_least(Term, Rank) } :- open(Term, Rank).
% A merge that no condition reads is kept in order by its operands.
ordered(Term) :- bounds(Term, _, _, _), not arm(_, Term, _, _).
ordered(Term) :- test(_, Term, _, _).
ordered(Term) :- pair(Term, _).
next(Term, Rank, Next) :-
    ordered(Term), not crowded(Term), open(Term, Rank),
    Next = #min { Higher : open(Term, Higher), Higher > Rank }, Next < #sup.
% That minimum costs the square of their number, so for many ranks the next is found by counting up.
crowded(Term) :- ordered(Term), 40 < #count { Rank : open(Term, Rank) }.
counting(Term, Rank, Rank + 1) :- crowded(Term), open(Term, Rank).
counting(Term, Rank, At + 1) :- counting(Term, Rank, At), not open(Term, At), bounds(Term, _, High, _), At < High.
next(Term, Rank, Next) :- counting(Term, Rank, Next), open(Term, Next).
:- next(Term, Rank, Next), at_least(Term, Next), not at_least(Term, Rank).

picks(Term, Operand) :- arm(Reason, Term, Guard, Operand), given(Reason), on(Guard).
picks(Term, Operand) :- arm(Reason, Term, Guard, Operand), given(Reason), Guard < 0, not on(-Guard).
:- picks(Term, Operand), open(Term, Rank), at_least(Term, Rank), not at_least(Operand, Rank).
:- picks(Term, Operand), open(Term, Rank), not at_least(Term, Rank), at_least(Operand, Rank).

% Two terms that a condition compares. A merge hands the question on to its operands, the later merge first.
pair(Left, Right) :- compares(_, _, Left, Right).
pair(Right, Left) :- pair(Left, Right).
constant(Term, Rank, Past) :- bounds(Term, Rank, Rank, Past).
varying_pair(Left, Right) :- pair(Left, Right), Left != Right, not constant(Left, _, _), not constant(Right, _, _).
traced_pair(Left, Right) :- compares(Term, _, Left, Right), traced(Term).
traced_pair(Right, Left) :- traced_pair(Left, Right).
traced_pair(Operand, Right) :- hands_on(Left, Right), arm(_, Left, _, Operand).
pair(Left, Right) :- traced_pair(Left, Right).
hands_on(Left, Right) :- traced_pair(Left, Right), varying_pair(Left, Right), arm(_, Left, _, _), Left > Right.
hands_on(Left, Right) :-
    traced_pair(Left, Right), varying_pair(Left, Right), arm(_, Left, _, _), not arm(_, Right, _, _).

threshold(Term, Rank) :- pair(Term, Other), constant(Other, Rank, _).
threshold(Term, Past) :- pair(Term, Other), constant(Other, _, Past).
less(Term, Other) :- pair(Term, Other), constant(Other, Rank, _), not at_least(Term, Rank).
less(Other, Term) :- pair(Term, Other), constant(Other, _, Past), at_least(Term, Past).
{ less(Left, Right) } :- varying_pair(Left, Right).

:- varying_pair(Left, Right), less(Left, Right), less(Right, Left).
:- varying_pair(Left, Right), open(Left, Rank), open(Right, Rank), at_least(Left, Rank), not at_least(Right, Rank),
   not less(Right, Left).
:- hands_on(Left, Right), picks(Left, Operand), less(Left, Right), not less(Operand, Right).
:- hands_on(Left, Right), picks(Left, Operand), not less(Left, Right), less(Operand, Right).
:- hands_on(Left, Right), picks(Left, Operand), less(Right, Left), not less(Right, Operand).
:- hands_on(Left, Right), picks(Left, Operand), not less(Right, Left), less(Right, Operand).

holds(Term) :- compares(Term, "<", Left, Right), less(Left, Right).
holds(Term) :- compares(Term, "<=", Left, Right), not less(Right, Left).
holds(Term) :- compares(Term, "==", Left, Right), not less(Left, Right), not less(Right, Left).
holds(Term) :- compares(Term, "!=", Left, Right), less(Left, Right).
holds(Term) :- compares(Term, "!=", Left, Right), less(Right, Left).
:- compares(Term, _, _, _), open(Term, One), holds(Term), not at_least(Term, One).
:- compares(Term, _, _, _), open(Term, One), not holds(Term), at_least(Term, One).

#external wanted(Gate) : asked(Gate).
hit(Gate) :- wanted(Gate), on(Gate).
#show hit/1.
