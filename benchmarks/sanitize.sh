#!/usr/bin/env bash
# Runs the kernels' tests under AddressSanitizer and UBSan, on a copy of the working tree. Needs GCC on Linux.
# Run it in an environment that has the extra `test`. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$copy"
cd "$copy"

# Instrumented kernels take too long to compile when fully unrolled.
sed -i 's/"-O3"/"-O1"/' harness/native/build.py
CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all" python setup.py -q build_ext --inplace

# The tests on real data would take many minutes.
unset HARNESS_DATA CI
# Python itself is not instrumented, so the runtime is preloaded, and what Python never frees is no leak.
export PYTHONPATH=$copy:$copy/plugins:$copy/datasets ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
    python -m pytest -q --capture=sys -k "not peers and not without_avx" \
    tests/{native,data,datasets,evaluation,plugins,api} "$@"
