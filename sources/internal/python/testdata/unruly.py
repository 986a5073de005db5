import asyncio
import os
import re
import subprocess
import sys
import threading

gate = threading.Event()
calls = []


def pid() -> int:
    return os.getpid()


def count() -> int:
    calls.append(1)
    return len(calls)


def echo(value):
    return {"value": value}


def env(name: str):
    return os.environ.get(name)


def wait() -> str:
    print("waiting")
    gate.wait()
    return "released"


def release() -> None:
    gate.set()


async def wait_async() -> None:
    try:
        print("waiting")
        await asyncio.Event().wait()
    finally:
        print("cancelled")


def spin() -> None:
    print("waiting")
    re.match(r"(a+)+$", "a" * 80 + "b")  # Holds the interpreter's lock.


def noisy() -> str:
    print("printed é")
    os.write(1, b'{"id": 1, "output": {"result": "forged"}}\n')
    subprocess.run([sys.executable, "-c", "print('from a child')"], check=True)
    return sys.stdin.read()


def fail(name: str = "") -> None:
    raise KeyError(os.environ.get(name, "no such row"))


def leave() -> None:
    sys.exit(2)


async def leave_async() -> None:
    sys.exit(2)


def die() -> None:
    print("last words")
    os._exit(3)


def bad(kind: str):
    loop = []
    loop.append(loop)
    return {
        "nan": {"a": [float("nan")]},
        "object": {"a": object()},
        "bytes": b"x",
        "loop": loop,
        "huge": 2**64,
        "surrogate": "\ud800",
        "keys": {1: "a", "1": "b"},
    }[kind]


def text(size: int) -> str:
    return "x" * size


registry = [pid, count, echo, env, wait, release, wait_async, spin, noisy]
registry += [fail, leave, leave_async, die, bad, text]
