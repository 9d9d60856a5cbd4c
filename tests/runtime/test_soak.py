from tests.soak import soak


def test_a_faulty_stream_leaks_nothing(tmp_path, sound_card):
    (first, last), said, counts = soak(tmp_path, minutes=28, every=14)
    assert (last.threads, last.descriptors) == (first.threads, first.descriptors)
    assert last.memory - first.memory < 5
    assert 0.95 < said / 280 <= 1
    assert {"bad lines", "missing values", "gaps", "disconnected", "sensor"} <= {*counts}
