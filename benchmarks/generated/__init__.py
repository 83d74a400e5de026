"""Programs composed at random, run to learn what works, and then put to mypy.

    fragments -> decorators (composing, running) or forwarding -> Trial -> judging -> Verdict

fragments/README.md says how to add a fragment.
"""
