# shellcheck shell=bash
# clang calls one hook for a weak and a strong compare-and-swap, and takes it to have succeeded if it
# returns the expected value. These macros set a thread-local byte of the probe's to 1 just before a
# weak one, and take it to have failed if the hook has made that 2.
#
# They are flags for the reasons in kept_calls.sh, and assembly because that needs no declaration.

# swap_state NEW RESULT: an expression that sets the byte, and has its old value in __deadheat_old.
# Each instruction is given in both of the assembler's dialects.
swap_state() {
  local code=(
    '{movq __deadheat_swap@gottpoff(%%rip), %0|mov %0, qword ptr [rip + __deadheat_swap@gottpoff]};'
    '{movzbl %%fs:(%0), %1|movzx %1, byte ptr fs:[%0]};'
    "{movb \$$1, %%fs:(%0)|mov byte ptr fs:[%0], $1}"
  )
  REPLY="__extension__({long __deadheat_at; int __deadheat_old; __asm__ __volatile__(\"${code[*]}\""
  REPLY+=" : \"=r\"(__deadheat_at), \"=r\"(__deadheat_old) : : \"memory\"); $2;})"
}

mark_weak_swaps() {
  local name REPLY
  swap_state 1 0
  flags+=("-D__DEADHEAT_WEAK=$REPLY")
  swap_state 0 '__deadheat_old != 2'
  flags+=(
    "-D__DEADHEAT_HELD=$REPLY"
    '-D__DEADHEAT_IF_HELD(...)=__extension__({int __deadheat_won = __VA_ARGS__; __DEADHEAT_HELD && __deadheat_won;})'
    # The last argument is evaluated last, after any compare-and-swap in the others.
    '-D__c11_atomic_compare_exchange_weak(...)=__DEADHEAT_IF_HELD(__c11_atomic_compare_exchange_weak(__VA_ARGS__+__DEADHEAT_WEAK))'
    # A call whose arguments hold the commas of a template is left as it is, and so is strong.
    '-D__DEADHEAT_17TH(a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,...)=__DEADHEAT_SWAP_##q'
    '-D__DEADHEAT_SWAP(f,...)=__DEADHEAT_17TH(__VA_ARGS__,N,N,N,N,N,N,N,N,N,N,6,N,N,N,N,N,N)(f,__VA_ARGS__)'
    '-D__DEADHEAT_SWAP_N(f,...)=f(__VA_ARGS__)'
    '-D__DEADHEAT_SWAP_6(f,a,b,c,weak,d,e)=__DEADHEAT_IF_HELD(f(a,b,c,((void)((weak)?__DEADHEAT_WEAK:0),0),d,e))'
    -Wno-variadic-macros
  )
  for name in __atomic_compare_exchange __atomic_compare_exchange_n; do
    flags+=("-D$name(...)=__DEADHEAT_SWAP($name,__VA_ARGS__)")
  done
}
