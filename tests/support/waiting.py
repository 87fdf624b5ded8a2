import time


def wait_until(condition):
    """The limit is far past any honest delay; it only keeps a broken test from hanging."""
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)
