from myocohort_services.cli.terminal import progress_bars


def test_a_log_is_told_the_time_left_at_the_pace_since_the_first_task_ended(capsys):
    """The workers take a minute to start, and then end two tasks a second."""
    moments = iter([0, *(60 + ended / 2 for ended in range(100))])
    with progress_bars(lambda: next(moments)) as show:
        for ended in range(101):
            show("Tracking", ended, 100)
    lines = capsys.readouterr().err.splitlines()
    assert lines[:3] == [
        "Tracking: 100 to do",
        "Tracking: 2 of 100, about 49 s left",
        "Tracking: 22 of 100, about 39 s left",
    ]
    assert len(lines) == 6


def test_a_log_is_told_the_time_left_of_work_that_takes_a_few_seconds(capsys):
    moments = iter(range(9))
    with progress_bars(lambda: next(moments)) as show:
        for ended in range(9):
            show("Tracking", ended, 8)
    assert capsys.readouterr().err.splitlines() == ["Tracking: 8 to do", "Tracking: 2 of 8, about 6 s left"]
