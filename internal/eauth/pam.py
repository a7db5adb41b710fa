"""Asks PAM about the name and the password on standard input, one on each line.

Exits with 0 if they are right and the account may be used, 1 if not, and 50 after a fault.
"""
import os
import sys

RIGHT, REFUSED, FAULT = 0, 1, 50
PROMPT_ECHO_OFF, PROMPT_ECHO_ON = 1, 2
BUF_ERR, CONV_ERR = 5, 19
SILENT, DISALLOW_NULL_AUTHTOK = 0x8000, 0x1
# PERM_DENIED, AUTH_ERR, USER_UNKNOWN, MAXTRIES, NEW_AUTHTOK_REQD, ACCT_EXPIRED, AUTHTOK_EXPIRED
REFUSALS = {6, 7, 10, 11, 12, 13, 27}


def ask(service, name, password):
    from ctypes import (CDLL, CFUNCTYPE, POINTER, RTLD_GLOBAL, Structure, byref, c_char_p, c_int, c_size_t,
                        c_void_p, cast, sizeof)

    class Message(Structure):
        _fields_ = [("style", c_int), ("text", c_char_p)]

    class Response(Structure):
        _fields_ = [("text", c_void_p), ("code", c_int)]

    Talk = CFUNCTYPE(c_int, c_int, POINTER(POINTER(Message)), POINTER(POINTER(Response)), c_void_p)

    class Conversation(Structure):
        _fields_ = [("talk", Talk), ("data", c_void_p)]

    libc, pam = CDLL(None), CDLL("libpam.so.0", RTLD_GLOBAL)
    libc.calloc.restype = libc.strdup.restype = c_void_p
    pam.pam_strerror.restype = c_char_p

    def talk(count, messages, out, _):
        styles = [messages[i].contents.style for i in range(count)]
        if PROMPT_ECHO_ON in styles:
            return CONV_ERR
        # PAM frees the responses.
        responses = cast(libc.calloc(c_size_t(count), c_size_t(sizeof(Response))), POINTER(Response))
        if not responses:
            return BUF_ERR
        for i, style in enumerate(styles):
            if style == PROMPT_ECHO_OFF:
                responses[i].text = libc.strdup(password)
        out[0] = responses
        return 0

    handle, conversation = c_void_p(), Conversation(Talk(talk), None)
    code = pam.pam_start(service, name, byref(conversation), byref(handle))
    if code == 0:
        flags = SILENT | DISALLOW_NULL_AUTHTOK
        code = pam.pam_authenticate(handle, flags) or pam.pam_acct_mgmt(handle, flags)
        pam.pam_end(handle, code)
    if code in REFUSALS:
        return REFUSED
    if code != 0:
        raise OSError(pam.pam_strerror(None, code).decode(errors="replace"))
    return RIGHT


try:
    status = ask(os.environb[b"PAM_SERVICE"], *sys.stdin.buffer.read().split(b"\n")[:2])
except Exception as fault:
    print(fault, file=sys.stderr)
    status = FAULT
sys.exit(status)
