# Builds STEM.bc, which is bitcode for an AMD GPU, and STEM.entry.ll into STEM.so for the host.
# Usage: to_host.sh STEM OPTIMISATION_LEVEL
set -e
here=${0%/*} stem=$1 level=$2

llvm-dis-22 "$stem.bc" -o - |
  LC_ALL=C sed -E -f "$here/to_host.sed" - "$here/prelude.ll" "$stem.entry.ll" >"$stem.ll"
input=$stem.ll
if [ "$level" != 0 ]; then
  input=$stem.optimised.bc
  opt-22 -O"$level" -mtriple=x86_64-linux-gnu "$stem.ll" -o "$input"
fi
llc-22 -O"$level" -mtriple=x86_64-linux-gnu -mcpu=native -relocation-model=pic -filetype=obj \
  "$input" -o "$stem.o"
ld -shared -z lazy -z noexecstack "$stem.o" -o "$stem.so"
