"""A worker's conversation with Brine. While it waits for an answer, Brine may send new requests."""
import logging
import os
import sys
import threading

from salt._brine import codec
from salt.exceptions import CommandExecutionError, SaltInvocationError


class Channel:
    def __init__(self, requests, replies, respond):
        self.requests, self.replies, self.respond = requests, replies, respond
        # An extension's threads take turns. Between calls the main loop holds this.
        self.turn = threading.RLock()
        self.pid = os.getpid()

    def send(self, message):
        try:
            self.replies.write(len(message).to_bytes(4, "big") + message)
            self.replies.flush()
        except BrokenPipeError:
            os._exit(0)

    def receive(self):
        head = self.requests.read(4)
        if len(head) < 4:
            os._exit(0)  # Brine has gone, and no extension's thread may keep us here
        return codec.decode(self.requests.read(int.from_bytes(head, "big")))

    def serve(self):
        request = self.receive()
        while True:
            response = self.respond(*request)
            with self.turn:
                self.send(response)
                request = self.receive()

    def ask(self, verb, **details):
        if os.getpid() != self.pid:
            raise CommandExecutionError("a forked process cannot call Brine")
        with self.turn:
            self.send(codec.encode([verb, details]))
            while True:
                verb, content = self.receive()
                if verb == "return":
                    return content
                if verb == "raise":
                    raise (SaltInvocationError if content["misused"] else CommandExecutionError)(content["message"])
                self.send(self.respond(verb, content))


class LogHandler(logging.Handler):
    """Passes records to the log of the job."""

    def __init__(self, channel):
        super().__init__()
        self.channel = channel

    def emit(self, record):
        try:
            text = self.format(record)
        except Exception:
            self.handleError(record)
            return
        if os.getpid() != self.channel.pid or not self.channel.turn.acquire(blocking=False):
            print(text, file=sys.stderr)
            return
        try:
            self.channel.send(codec.encode(["log", {"level": record.levelno, "logger": record.name, "message": text}]))
        finally:
            self.channel.turn.release()
