import signal

# A shell starts a background job with Ctrl-C ignored, and the commands under test inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# `nohup` does the same with a hang-up.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
