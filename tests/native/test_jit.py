from negastore.native.jit import kernel


def test_a_kernel_is_compiled_once_whatever_constants_it_is_passed():
    @kernel
    def scaled(number, factor):
        return number * factor

    @kernel
    def caller(number):
        return scaled(number, 2) + scaled(number, 3) + scaled(number, number)

    assert (caller(5), len(scaled.signatures)) == (50, 1)
