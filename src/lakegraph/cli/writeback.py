"""`lakegraph writeback`."""

import typer

app = typer.Typer(help="Draft, preview and publish changes.", no_args_is_help=True, rich_markup_mode=None)
