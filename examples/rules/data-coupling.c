static int reading, valid;

static void sensor_sample(int raw)
{
    valid = 0;
    if (raw >= 0) {
        reading = raw;
        valid = 1;
    }
}

static int control_step(void)
{
    if (valid)
        return reading / 2;
    return 0;
}

int main(int argc, char **argv)
{
    (void)argv;
    sensor_sample(argc);
    return control_step();
}
