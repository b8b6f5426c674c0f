"""``python -m netpen`` is the ``netpen`` command."""

from netpen.cli import main

main()
