import threading
import weakref

import numpy as np
from PySide6.QtCore import QTimer

from seedstation.common.errors import SeedStationError
from seedstation.common.progress import CurvePoint
from seedstation.common.wording import verbatim
from seedstation.gui.notices import ProgressStrip


def until_cancelled(progress):
    while True:
        progress.report(0.5, "waiting")
        threading.Event().wait(0.002)


def test_work_runs_off_the_main_thread_and_is_heard_on_it(jobs, settle):
    heard = []
    jobs.in_order(
        lambda _: threading.current_thread(), lambda worker: heard.extend([worker, threading.current_thread()])
    )
    settle()
    assert heard[0] is not threading.main_thread()
    assert heard[1] is threading.main_thread()


def test_ordered_jobs_each_wait_until_the_one_before_is_heard(jobs, settle):
    heard = []
    for _ in range(20):
        jobs.in_order(lambda _: len(heard), heard.append)
    settle()
    assert heard == list(range(20))


def test_only_the_newest_preview_is_heard(jobs, settle):
    heard = []
    jobs.latest("preview", until_cancelled, heard.append)
    for number in range(5):
        jobs.latest("preview", lambda _, number=number: number, heard.append)
    settle()
    assert heard == [4]


def test_a_long_job_holds_up_nothing(jobs, qtbot):
    training = jobs.alongside(until_cancelled)
    heard = []
    jobs.in_order(lambda _: "saved", heard.append)
    qtbot.waitUntil(lambda: heard == ["saved"])
    assert not training.ended


def test_an_error_reaches_the_user_and_later_jobs_still_run(jobs, settle, messages):
    def refuse(_progress):
        raise SeedStationError(verbatim("The disk is full.", "Make room."))

    heard = []
    jobs.in_order(refuse, heard.append)
    jobs.in_order(lambda _: "next", heard.append)
    settle()
    assert [(each.cause, each.remedy) for each in messages] == [("The disk is full.", "Make room.")]
    assert heard == ["next"]


def test_no_curve_point_is_dropped(jobs, settle):
    def train(progress):
        for epoch in range(200):
            progress.report(epoch / 200, point=CurvePoint("run", epoch, {}))

    updates = []
    jobs.alongside(train).progressed.connect(lambda update: updates.append(update))
    settle()
    assert [update.point.epoch for update in updates] == list(range(200))


def test_closing_finishes_the_sessions_changes_and_stops_the_rest(jobs):
    heard = []
    jobs.alongside(until_cancelled, heard.append)
    jobs.in_order(lambda _: "first", heard.append)
    jobs.in_order(lambda _: "second", lambda _: jobs.in_order(lambda _: "its sequel", heard.append))
    jobs.close()
    assert heard == ["first", "its sequel"]


def test_an_ended_job_lets_go_of_its_data(jobs, settle):
    data = np.zeros(3)
    watched = weakref.ref(data)
    job = jobs.in_order(lambda _, data=data: data)
    del data
    settle()
    assert job.ended
    assert watched() is None


def test_the_strip_shows_a_job_and_cancels_it_without_a_message(jobs, qtbot, settle, messages):
    strip = ProgressStrip()
    qtbot.addWidget(strip)
    strip.follow(jobs.alongside(until_cancelled), "Training")
    qtbot.waitUntil(lambda: strip.isVisible() and strip.label.text() == "Training · waiting")
    assert strip.bar.value() == 500
    strip.cancel_button.click()
    settle()
    assert not strip.isVisible()
    assert not messages


def test_the_window_may_be_closed_by_a_jobs_result(jobs, settle):
    heard = []
    jobs.in_order(lambda _: None, lambda _: jobs.close())
    jobs.in_order(lambda _: "saved", heard.append)
    settle()
    assert heard == ["saved"]


def test_the_window_answers_between_the_steps_of_a_screen(jobs, settle):
    heard = []

    def steps(name):
        for number in range(2):
            heard.append((name, number))
            QTimer.singleShot(0, lambda: heard.append("answered"))
            yield

    jobs.in_turns("screen", steps("dropped"))
    jobs.in_turns("screen", steps("wanted"))
    settle()
    assert heard == [("wanted", 0), "answered", ("wanted", 1), "answered"]


def test_no_worker_starts_while_the_window_is_still_busy_with_what_asked_for_it(jobs, settle):
    started = threading.Event()
    jobs.alongside(lambda _: started.set())
    assert not started.wait(0.02)
    settle()
    assert started.is_set()
