# Turns LLVM IR for an AMD GPU into IR for the host.

/^(target|attributes|source_filename|@llvm\.compiler\.used|@__hip_cuid)/d
/^declare .*@llvm\.(amdgcn\.(work(item|group)\.id|[if]cmp)|read_register)/d
s/ #[0-9]+//
s/protected amdgpu_kernel/internal/
s/ syncscope\("[a-z-]*"\)//
s/ immarg//g
s/ byref\([^)]*\)//
s/"=v,0"/"=r,0"/

# There is one address space. Shared memory gets a section, so that it can be poisoned.
/^@.*addrspace\(3\) global/s/, align/, section "lds", align/
s/,? addrspace\([0-9]\)//g
s/addrspacecast/bitcast/g

# A thread's position is in variables, and the other intrinsics are calls to stand-ins.
s/= .*call .*@llvm\.amdgcn\.(work(item|group)\.id\.[xyz]).*/= load i32, ptr @\1/
s/@llvm\.amdgcn\./@amdgcn./

# A matrix instruction's registers go through memory, where vectors need no calling convention.
/^declare .*@amdgcn\.(mfma|wmma)/d
/@amdgcn\.(mfma|wmma)/ {
  s/(, i32 0)*\)[^)]*$//
  s/(%\w+) = .*@amdgcn\.(mfma|wmma)\.f[0-9]+\.16x16x[0-9]+\.?(b?f[0-9]+)[^(]*\((<[^>]*>|\w+) (.*), \4 (.*), (<[0-9]+ x \w+>) (.*)/store \4 \5, ptr @registers.a\n  store \4 \6, ptr @registers.b\n  store \7 \8, ptr @registers.c\n  call void @matrix.\2.\3()\n  \1 = load \7, ptr @registers.c/
}

# The optimiser folds a ballot's condition into it, or finds that every lane votes.
s/= .*call .*@llvm\.read_register\.i64.*/= call i64 @ballot(i1 zeroext true)/
/@amdgcn\.[if]cmp/ {
  s/ noundef//g
  s/%(\w+) = .*@amdgcn\.([if]cmp)[^(]*\((\w+) (.*), \w+ (.*), i32 ([0-9]+)\).*/%vote\1 = \2 <\6> \3 \4, \5\n  %\1 = call i64 @ballot(i1 zeroext %vote\1)/
  s/<1>/oeq/; s/<2>/ogt/; s/<3>/oge/; s/<4>/olt/; s/<5>/ole/; s/<6>/one/; s/<7>/ord/
  s/<8>/uno/; s/<9>/ueq/; s/<10>/ugt/; s/<11>/uge/; s/<12>/ult/; s/<13>/ule/; s/<14>/une/
  s/<32>/eq/; s/<33>/ne/; s/<34>/ugt/; s/<35>/uge/; s/<36>/ult/; s/<37>/ule/
  s/<38>/sgt/; s/<39>/sge/; s/<40>/slt/; s/<41>/sle/
}
