import numba

from copista.learner.compiling import as_far_as_cached, is_compiling


def test_work_stops_at_a_kernel_that_is_not_compiled_and_can_go_on_later():
    ready, fresh, results = numba.njit(lambda: 1), numba.njit(lambda: 2), []
    ready()
    assert not as_far_as_cached(lambda: results.extend(kernel() for kernel in (ready, fresh)))
    assert results == [1]
    assert not is_compiling()
    assert fresh() == 2
    assert as_far_as_cached(fresh)


def test_compiling_is_noticed_while_it_lasts():
    seen = []

    def probe():
        pass

    @numba.extending.overload(probe)
    def _():
        seen.append(is_compiling())
        return lambda: None

    numba.njit(lambda: probe())()
    assert seen and all(seen) and not is_compiling()
