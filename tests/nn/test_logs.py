from contextlib import closing

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from molxlate.nn.train.logs import Logs


def test_lost_steps_and_a_row_cut_short_are_dropped_and_columns_may_be_added(tmp_path):
    with closing(Logs(tmp_path, 0, len)) as logs:
        for step in (1, 2, 3):
            logs.training(step, 0.5, {"loss": 9.0})
    with (tmp_path / "log.csv").open("a") as file:
        file.write("1")
    lines = []
    with closing(Logs(tmp_path, 1, lines.append)) as logs:
        logs.training(2, 1.5, {"exact": 0.25, "loss": 4.0})

    rows = (tmp_path / "log.csv").read_text().splitlines()
    assert rows == ["step,seconds,loss,exact", "1,0.5,9.0,", "2,1.5,4.0,0.25"]
    assert lines == ["step 2  seconds 1.5  exact 0.25  loss 4"]
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/loss")
    assert [(event.step, event.value) for event in events] == [(1, 9), (2, 4)]
