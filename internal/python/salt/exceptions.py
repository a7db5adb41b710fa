"""The exceptions that extensions raise and catch."""


class SaltException(Exception):
    def __init__(self, message=""):
        super().__init__(message)
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    def __init__(self, message="", info=None):
        self.error = self.strerror_without_changes = str(message)
        self.info = info
        super().__init__("{}. Additional info follows:\n\n{}".format(self.error.rstrip("."), info) if info else message)


class SaltInvocationError(SaltException, TypeError):
    pass


class SaltRenderError(SaltException):
    def __init__(self, message, line_num=None, *_, **__):
        super().__init__(message)
        self.error, self.line_num = message, line_num


class SaltSystemExit(SystemExit):
    def __init__(self, code=0, msg=None):
        super().__init__(code)
        self.message = msg


def _define(base, names):
    for name in names.split():
        globals()[name] = type(name, (base,), {"__module__": __name__})


_define(CommandExecutionError, "ArgumentValueError CheckError")
_define(
    SaltException,
    """AuthenticationError AuthorizationError CommandNotFoundError EauthAuthenticationError FileLockError
    FileserverConfigError InvalidEntityError LoaderError MinionError NotImplemented PkgParseError PublishError
    SaltCacheError SaltClientError SaltClientTimeout SaltCloudException SaltConfigurationError SaltDaemonNotRunning
    SaltMasterError SaltNoMinionsFound SaltReqTimeoutError SaltRunnerError SaltWheelError TemplateError TimedProcTimeoutError
    TimeoutError""",
)
_define(
    globals()["SaltCloudException"],
    "SaltCloudConfigError SaltCloudExecutionFailure SaltCloudExecutionTimeout SaltCloudNotFound SaltCloudSystemExit",
)
