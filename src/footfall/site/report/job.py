"""The steps of report, in order."""

import os
from typing import Any

from footfall.errors import DataError, FootfallError, UsageError, counted, without_secrets
from footfall.options.common import OutputOptions
from footfall.options.declare import Call
from footfall.options.report import ReportOptions
from footfall.run import Run, running
from footfall.site.changes import measures
from footfall.site.published import NothingPublished, absent_file, is_site_url, read_any
from footfall.site.report import blocks, charts
from footfall.site.report.catalogue import Cards, read_catalogue
from footfall.site.report.items import Items
from footfall.site.report.moves import Moves
from footfall.site.report.page import render
from footfall.site.results import FinishedLists, read_lists
from footfall.summary import Summary
from footfall.writing.writer import refuse_output_inside


def run(call: Call) -> Summary:
    options = call.settings[ReportOptions]
    source = _check_call(call, options)
    with running(call, OutputOptions(options.output, "html", summary=options.summary)) as this:
        catalogue = read_catalogue(options, this)
        lists = read_lists(source, this)
        if not len(lists.rows):
            raise DataError("The result has no lists to show.", "Check the run that made it.")
        unread: list[str] = []
        old = None if options.compare is None else _read_old(options, this, unread)
        items = Items.number(lists, old, catalogue.ids if catalogue else None)
        cards = Cards.of(items, catalogue)
        depth = blocks.choose_depth(items.lengths)
        left_out = _left_out(lists, items, depth) + cards.left_out + unread
        about = {
            "result": _label(source),
            "leftOut": left_out + cards.notes,
            "hasCatalogue": catalogue is not None,
            "hasPictures": any(cards.pictures),
            "itemsPerBlock": blocks.ITEMS_PER_BLOCK,
            "firstGroup": items.first_group,
            "areBestSellers": items.are_best_sellers,
            "areBaskets": bool(lists.figures and "counted_by" in lists.figures.details),
            "night": charts.night(lists),
            **charts.describe(lists, items, cards),
        }
        moves = None
        if old:
            moves = Moves.between(old, lists, items)
            compared = {"old": _label(options.compare), "measures": measures(old, lists)}
            about["changes"] = compared | moves.describe(items)
        page = render(about, blocks.pack(lists, items, cards, moves, depth))
        this.writer.write_document(page)
        for note in cards.notes:
            this.console.say(note)
        lists.account.warnings += left_out
        details, rows = (
            {"lists": lists.item_count, "bytes": len(page)},
            items.lengths.clip(max=depth),
        )
        return this.commit(this.summary(lists.account, details, int(rows.sum())))


def _check_call(call: Call, options: ReportOptions) -> Any:
    if len(call.arguments) != 1:
        raise UsageError("Give one result: a file, a folder or a table.")
    if is_site_url(call.arguments[0]):
        raise UsageError(
            "report shows a result, and this is a database.",
            "Give the file or folder of lists. To compare it with the published ones, give the "
            "URL with --compare.",
        )
    columns = (options.catalog_key, options.name, options.picture, *(options.show or ()))
    if options.catalog is None and any(columns):
        raise UsageError(
            "--catalog-key, --name, --picture and --show are columns of a catalogue.",
            "Give --catalog.",
        )
    old = None if is_site_url(options.compare) else options.compare
    refuse_output_inside(options.output, (call.arguments[0], options.catalog, old))
    return call.arguments[0]


def _read_old(options: ReportOptions, this: Run, notes: list[str]) -> FinishedLists | None:
    try:
        return read_any(options.compare, options.compare_name, this)
    except NothingPublished:  # As on the first night.
        notes.append(
            "Nothing is compared: the SQLite file of --compare does not exist."
            if absent_file(str(options.compare))
            else f"Nothing is compared: no lists named {options.compare_name} are published "
            "at the URL of --compare. For another name, give --compare-name."
        )
        return None
    except FootfallError as error:
        raise type(error)(f"--compare: {error.cause}", error.remedy) from error


def _label(source: Any) -> str:
    """Only the last part of a path, since a page is passed around."""
    if not isinstance(source, str | os.PathLike) or source == "-":
        return ""
    if is_site_url(source):
        return "the published lists"
    return without_secrets(os.fspath(source)).rstrip("/").rpartition("/")[2]


def _left_out(lists: FinishedLists, items: Items, depth: int) -> list[str]:
    notes = []
    if cut := int((items.lengths > depth).sum()):
        rows = int((items.lengths - depth).clip(min=0).sum())
        notes.append(
            f"Lists stop at {counted(depth, 'item')}, which leaves out {counted(rows, 'row')} of "
            f"{counted(cut, 'list')}. The charts count every row."
        )
    if not lists.figures:
        notes.append(
            "Views per day, where the rows went and the warnings of the run are not "
            "shown: only a result in a folder or a Parquet file keeps those figures."
        )
    if lists.rows["score"].null_count == lists.rows["source"].null_count == len(lists.rows):
        notes.append("Scores and sources are not shown, because the result holds only ids.")
    return notes
