"""Usage: python -m benchmarks [NAME...]. Run it with nothing else running."""

import argparse
import os
import platform
from pathlib import Path

import psutil

from benchmarks import (
    also_viewed,
    budget,
    databases,
    enrich,
    formats,
    index,
    inputs,
    popular,
    products,
    publish,
    report,
    rules,
    scaling,
    scoring,
    serve,
    store,
    top,
    web_logs,
)
from benchmarks.race import Track

BENCHMARKS = {
    "also-viewed": also_viewed.on_one_machine,
    "inputs": inputs.parquet_and_gzip,
    "cores": scaling.cores,
    "billion": inputs.a_billion,
    "spark": also_viewed.on_spark,
    "memory": also_viewed.past_memory,
    "budget": budget.awkward_inputs,
    "formats": formats.beside_a_scan,
    "formats-scaling": formats.ten_times,
    "small-files": scaling.small_files,
    "shuffle": scaling.shuffled_bytes,
    "start-up": also_viewed.start_up,
    "web-logs": web_logs.against_a_scan,
    "web-logs-growth": web_logs.growth,
    "options": scoring.options,
    "prediction": scoring.prediction,
    "backtests": scoring.backtests,
    "rules": rules.cost,
    "new-products": rules.new_products,
    "popular": popular.against_sql,
    "store": store.nightly,
    "hourly": store.hourly,
    "top": top.on_one_machine,
    "top-files": top.small_files,
    "top-memory": top.past_memory,
    "enrich": enrich.on_one_machine,
    "enrich-files": enrich.small_files,
    "enrich-memory": enrich.past_memory,
    "enrich-levels": enrich.levels,
    "enrich-rules": enrich.many_rules,
    "index": index.building,
    "index-files": index.small_files,
    "index-memory": index.past_memory,
    "index-budget": index.budget,
    "index-catalogue": index.catalogue,
    "search-quality": index.quality,
    "search-products": products.against_meilisearch,
    "databases": databases.against_psql,
    "database-drivers": databases.drivers,
    "publish": publish.to_servers,
    "serve": serve.under_load,
    "serve-changes": serve.replaced_under_load,
    "recent-views": serve.recent_views,
    "report": report.in_chromium,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help=f"{', '.join(BENCHMARKS)} (default: the first)")
parser.add_argument("--folder", type=Path, default=Path("build/benchmarks"), help="for the data")
parser.add_argument("--scale", type=float, default=1, help="times the usual size")
parser.add_argument("--rounds", type=int, default=3, help="runs of each contestant")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {unknown.pop()}")

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"  # Spark would listen on the network.
memory = psutil.virtual_memory().total / 1e9
print(f"{psutil.cpu_count()} cores, {memory:.0f} GB, Python {platform.python_version()}")
for name in arguments.names or list(BENCHMARKS)[:1]:
    BENCHMARKS[name](Track(arguments.folder.resolve(), arguments.scale, arguments.rounds))
