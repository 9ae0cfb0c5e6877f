"""The steps of index, in order."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from footfall.engines.protocol import Capacity, Output, Work
from footfall.engines.ranges import Ranges, Sample
from footfall.errors import DataError, UsageError
from footfall.jobs.index import layout
from footfall.jobs.index.fields import Fields
from footfall.jobs.index.layout import DOCUMENTS, SPELLINGS, WORDS
from footfall.jobs.index.steps import (
    Dealt,
    Length,
    StemmerVersion,
    Steps,
    Survey,
    WordRange,
    merge,
    merge_spellings,
)
from footfall.options.common import InputOptions, OutputOptions
from footfall.options.declare import Call
from footfall.options.index import ANALYZERS, IndexOptions, IndexOutputOptions
from footfall.options.values import LARGEST_COUNT
from footfall.reading.documents import DocumentOptions, DocumentReader
from footfall.reading.formats.documents import TEXT_COST
from footfall.reading.plan import ReadPlan
from footfall.run import Run, running
from footfall.text.analyzers import Analyzer
from footfall.writing.result import Form, Result

# The least and the most that a range is made to hold, and the memory that each unit of it needs.
TEXT_BYTES = (2**20, 32 * 2**20, 20)
POSITIONS = (2**18, 2**22, 200)


def run(call: Call) -> Any:
    with running(call, _as_folder(call.settings[IndexOutputOptions])) as this:
        engine = this.engine
        plan, steps = _plan(this, call.arguments)
        reading = plan.read("reading", steps.read, ids=plan.columns.get("id"))
        documents = reading.account.rows_used
        if documents > (most := LARGEST_COUNT // steps.slots):
            raise DataError(f"An index holds {most:,} documents. Build several.")
        id_samples, word_samples, largest = zip(*reading.finished.notes(Survey), strict=True)
        ids = Ranges.choose(id_samples, _range_size(id_samples, engine.capacity, *TEXT_BYTES))
        words, lone = _word_ranges(word_samples, engine.capacity)

        dealt = engine.map("ordering", partial(steps.deal, ids), reading.finished.parcels())
        counts = np.sum([note.documents for note in dealt.notes(Dealt)], axis=0)
        work: Work = partial(steps.index, counts.cumsum() - counts, words)
        forms = steps.forms
        for channel in forms.keys() - {WORDS, SPELLINGS}:
            work = _writing(this, work, channel, forms)
        in_turn = TEXT_COST * max(largest) * engine.capacity.threads > engine.capacity.memory
        indexed = engine.regroup("indexing", work, dealt.parcels(), ids.keys, in_turn)
        stemmers = sorted(set(indexed.notes(StemmerVersion)))
        length = sum(indexed.notes(Length))
        work = _writing(this, partial(merge, lone, steps.slots), WORDS, forms)
        joined = engine.regroup("merging", work, indexed.parcels(), words.keys)
        ranges = joined.notes(WordRange)
        work = _writing(this, merge_spellings, SPELLINGS, forms)
        listed = engine.regroup("listing words", work, indexed.parcels(SPELLINGS), words.keys)

        makers = {WORDS: joined, SPELLINGS: listed}
        results = {
            name: Result(
                form, makers.get(name, indexed).parcels(name), documents * (name == DOCUMENTS)
            )
            for name, form in forms.items()
        }
        figures = {
            "analyzer": steps.analyzer.name,
            "documents": documents,
            "words": length,
            "distinct_words": sum(note.words for note in ranges),
        }
        own = _described(steps, this.settings[InputOptions].decimal) | figures
        own |= {"first_words": [note.first for note in ranges], "stemmers": stemmers}
        this.recorded[layout.MANIFEST_KEY] = own
        return this.finish(reading.account, results, figures)


def _as_folder(given: IndexOutputOptions) -> OutputOptions:
    """An index is a folder, even under a name such as `site.idx`."""
    if given.output == "-":
        raise UsageError("An index is a folder, and cannot go to standard output. Name one.")
    output = OutputOptions(**vars(given))
    has_extension = "." in given.output.rpartition("/")[2]
    return replace(output, output=given.output + "/" * has_extension)


def _plan(this: Run, inputs: Sequence[Any]) -> tuple[ReadPlan, Steps]:
    options = this.settings[IndexOptions]
    if options.text or options.html:
        reader = this.reader(inputs)
        plan, fields = Fields.of_table(reader, options)
    elif options.id or options.keep:
        raise UsageError(
            f"{'--id' if options.id else '--keep'} is for the rows of a table.",
            "Name their text too, with --text.",
        )
    else:
        given = DocumentOptions(**vars(this.settings[InputOptions]))
        reader = this.reader(inputs, given, DocumentReader)
        plan, fields = Fields.of_files(reader)
    analyzer = Analyzer(options.analyzer, options.fold_accents)
    return plan, Steps(analyzer, fields, this.engine.capacity)


def _described(steps: Steps, decimal: str | None) -> dict[str, Any]:
    """What a query must know of how the index was built."""
    analyzer, fields = steps.analyzer, steps.fields
    is_plain = analyzer.name in ANALYZERS and not (analyzer.folds_accents or fields.weights)
    return {
        "version": 1 if is_plain else layout.VERSION,
        "fold_accents": analyzer.folds_accents,
        "weights": fields.weights,
        "searches_ids": fields.searches_ids,
        "kept": fields.kept_names,
        "decimal": decimal,
    }


def _range_size(
    samples: Sequence[Sample], capacity: Capacity, least: int, most: int, cost: int
) -> int:
    """So that a range fits in memory, and every core gets as many."""
    total = sum(sample.rows for sample in samples)
    size = max(least // 8, min(most, capacity.memory // capacity.threads // cost))
    rounds = max(1, math.ceil(total / size / capacity.slots))
    return max(min(least, size), math.ceil(total / rounds / capacity.slots))


def _word_ranges(samples: Sequence[Sample], capacity: Capacity) -> tuple[Ranges, frozenset[int]]:
    """Also the keys of the ranges that are one word, which is too common to share one."""
    size = _range_size(samples, capacity, *POSITIONS)
    weights: Counter[str] = Counter()
    for sample in samples:
        for word in sample.texts:
            weights[word] += sample.rows // len(sample.texts)
    common = {word for word, weight in weights.items() if weight > size}
    # No word holds a NUL, so none lies between a word and that word with one.
    bounds = {word + end for word in common for end in ("", "\0")}
    starts = sorted(bounds.union(Ranges.choose(samples, size).starts.to_pylist()))
    lone = frozenset(key for key, start in enumerate(starts, 1) if start in common)
    return Ranges(pa.array(starts, pa.string())), lone


def _writing(this: Run, work: Work, channel: str, forms: dict[str, Form]) -> Work:
    return partial(_through, this.writer.early(channel, forms[channel]), work)


def _through(
    write: Callable[[Output], Output], work: Work, key: int, batches: Iterator[pa.RecordBatch]
) -> Output:
    return write(work(key, batches))
