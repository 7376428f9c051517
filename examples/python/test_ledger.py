from threading import Thread

import ledger


def pay_in() -> None:
    ledger.deposit(1)


def test_one_deposit() -> None:
    before = ledger.deposit(0)
    assert ledger.deposit(5) == before + 5


def test_two_threads() -> None:
    before = ledger.deposit(0)
    threads = [Thread(target=pay_in) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert ledger.deposit(0) == before + 2
