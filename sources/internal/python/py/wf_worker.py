"""Serves a project's functions to wf, in lines of JSON.

wf sends {"id", "function", "scratch"} and then the input, {"begin": id}, or {"cancel": id}. The
worker sends {"file"} for each module of the project that it reads, and {"loaded"} once. For each
call it sends {"id", "ready"}, waits for "begin", and then sends {"id", "error"} or
{"id", "outcome", "files", "output"}.

Each call gets a thread. What an async function returns is awaited on the main thread's loop.
"""

from __future__ import annotations

import asyncio
import inspect
import io
import json
import os
import sys
import threading
import traceback
from collections.abc import Awaitable
from typing import Any

from wf_files import Scratch
from wf_nodes import Function
from wf_project import LoadError, Project, summary
from wf_values import Mismatch

# These only bound a line. wf cuts much shorter, once it has hidden the secrets.
_MAX_TEXT = 65_536
_MAX_TRACEBACK_PARTS = 500


class _Channel:
    """Takes standard input and output for itself. The project reads nothing, and writes the log."""

    def __init__(self) -> None:
        self.input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        self._owner = os.getpid()
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(
                    line_buffering=True, write_through=False, errors="backslashreplace"
                )
        self.write(b"")  # Ends the line of whatever spoke before the worker did.

    def send(self, message: dict[str, Any]) -> None:
        self.write(json.dumps(message, allow_nan=False).encode())

    def write(self, line: bytes) -> None:
        if os.getpid() != self._owner:
            return  # A fork has its own copy of the lock, and would cut into the worker's lines.
        with self._lock:
            self._output.write(line + b"\n")
            self._output.flush()


class _Refusal(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Call:
    """A call that has no answer yet."""

    def __init__(self, number: int, scratch: Scratch) -> None:
        self.id = number
        self.scratch = scratch
        self.cancelled = False
        self.task: asyncio.Task[Any] | None = None
        # Set when wf says to begin, or cancels.
        self.decided = threading.Event()


class _Worker:
    def __init__(
        self,
        channel: _Channel,
        loop: asyncio.AbstractEventLoop,
        functions: dict[str, Function],
        limit: int,
    ) -> None:
        self._channel = channel
        self._loop = loop
        self._functions = functions
        self._limit = limit
        self._calls: dict[int, _Call] = {}
        self._lock = threading.Lock()  # Guards _calls, and each call's cancelled and task.
        # One call at a time is ready, so that if it blocks the rest, they have not begun.
        self._turn = threading.Lock()
        self._async_turn = threading.Lock()

    def read(self) -> None:
        try:
            while (line := self._channel.input.readline()).endswith(b"\n"):
                request = json.loads(line)
                if "begin" in request:
                    self._calls[request["begin"]].decided.set()
                elif "cancel" in request:
                    self._cancel(request["cancel"])
                elif (text := self._channel.input.readline()).endswith(b"\n"):
                    call = _Call(request["id"], Scratch(request["scratch"]))
                    self._start(call, request["function"], text)
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _start(self, call: _Call, name: str, text: bytes) -> None:
        self._calls[call.id] = call
        try:
            threading.Thread(target=self._serve, args=(call, name, text), daemon=True).start()
        except RuntimeError as error:  # The system has no thread to give.
            self._finish(call, _failure(call.id, error))

    def _cancel(self, number: int) -> None:
        with self._lock:
            call = self._calls.get(number)
            if call is None:
                return
            call.cancelled = True
            call.decided.set()
            if call.task:
                self._loop.call_soon_threadsafe(call.task.cancel)

    def _serve(self, call: _Call, name: str, text: bytes) -> None:
        try:
            line = self._answer(call, name, text)
        except BaseException as error:
            line = _failure(call.id, error)
        self._finish(call, line)

    def _finish(self, call: _Call, line: bytes) -> None:
        with self._lock:
            del self._calls[call.id]
        self._channel.write(line)

    def _answer(self, call: _Call, name: str, text: bytes) -> bytes:
        if name not in self._functions:
            raise _Refusal("capability_missing", f"the registry has no function {name}")
        function = self._functions[name]
        value = json.loads(text)
        call.scratch.enter()
        if function.is_async:
            with self._async_turn:
                # The call is not ready while another function blocks the loop.
                asyncio.run_coroutine_threadsafe(asyncio.sleep(0), self._loop).result()
                self._wait_to_begin(call)
        else:
            self._wait_to_begin(call)
        try:
            run = function.bind(value)
        except Mismatch as mismatch:
            raise _Refusal("invalid_input", f"the input of {name}: {mismatch}") from None
        result = run()
        if inspect.isawaitable(result):
            waiting = asyncio.run_coroutine_threadsafe(self._await(call, result), self._loop)
            result, error = waiting.result()
            if error is not None:
                raise error
        outcome, output = self._encode(name, function, result)
        outcome_json = json.dumps(outcome).encode()
        files_json = json.dumps(call.scratch.results).encode()
        line = b'{"id":%d,"outcome":%b,"files":%b,"output":%b}'
        return line % (call.id, outcome_json, files_json, output)

    def _wait_to_begin(self, call: _Call) -> None:
        """Return once wf has said to begin. None of the project's code runs before that."""
        with self._turn:
            self._channel.write(b'{"id":%d,"ready":true}' % call.id)
            call.decided.wait()
        if call.cancelled:
            raise _Refusal("cancelled", "the call was cancelled before it began")

    async def _await(self, call: _Call, result: Awaitable[Any]) -> tuple[Any, BaseException | None]:
        """Return the exception rather than raise it, for SystemExit would stop the loop."""
        with self._lock:
            call.task = asyncio.current_task()
            if call.task and call.cancelled:
                call.task.cancel()
        try:
            return await result, None
        except BaseException as error:
            return None, error

    def _encode(self, name: str, function: Function, result: Any) -> tuple[str, bytes]:
        try:
            outcome, value = function.answer(result)
            output = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
        except Mismatch as mismatch:
            reason = str(mismatch)
        except RecursionError:
            reason = "it contains itself, or is nested too deeply"
        except UnicodeEncodeError:
            reason = "a string holds a lone surrogate, which is not text"
        else:
            if 0 < self._limit < len(output):
                size = f"{len(output)} bytes, over max_value_bytes ({self._limit})"
                raise _Refusal("too_large", f"the result of {name} is {size}")
            return outcome, output
        raise _Refusal("invalid_output", f"the result of {name}: {reason}")


def _failure(call: int, error: BaseException) -> bytes:
    failure: dict[str, Any]
    if isinstance(error, _Refusal):
        failure = {"code": error.code, "message": str(error)[:_MAX_TEXT]}
    else:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename.startswith("<wf>"):
            frames = frames.tb_next
        parts = traceback.format_exception(None, error, frames)[-_MAX_TRACEBACK_PARTS:]
        failure = {
            "code": "call_failed",
            "message": summary(error)[:_MAX_TEXT],
            "type": type(error).__name__,
            "traceback": [part[:_MAX_TEXT] for part in parts],
        }
    return json.dumps({"id": call, "error": failure}).encode()


def serve(setup: dict[str, Any]) -> None:
    """Import the project, and answer calls until standard input ends."""
    channel = _Channel()
    # Before Python 3.10, a lock or queue made during the import binds itself to this loop.
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    project = Project(setup["root"], setup["pinned"] or [], lambda f: channel.send({"file": f}))
    try:
        functions, left_out = project.load(setup["module"], setup["registry"])
    except LoadError as error:
        channel.send({"loaded": {"error": str(error), "setting": error.setting}})
        return
    contracts = [function.contract for function in functions.values()]
    channel.send({"loaded": {"capabilities": contracts, "left_out": left_out}})
    worker = _Worker(channel, loop, functions, setup["max_value_bytes"])
    threading.Thread(target=worker.read, daemon=True).start()
    loop.run_forever()
