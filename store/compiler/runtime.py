"""The few functions that compiled code calls, as LLVM text.

An entry's temporaries come from its *arena*: a piece of its own stack frame, and then chunks from
`malloc`, which it frees as it returns. So threads share nothing, and nothing is counted.
"""

import re

STACK_BYTES = 16_384
MOST_BYTES = 256_000_000
MOST_DEPTH = 1000

OPEN_ARENA = f"""\
%arena = alloca [4 x i64]
%space = alloca [{STACK_BYTES} x i8], align 8
call void @open(ptr %arena, ptr %space)"""
CLOSE_ARENA = "call void @close(ptr %arena)"

# An arena is its next free byte, how many are left there, its last chunk, and the chunks' size.
_FUNCTIONS = {
    "open": f"""
define internal void @open(ptr %arena, ptr %space) alwaysinline {{
  store {{ptr, i64, ptr, i64}} {{ptr null, i64 {STACK_BYTES}, ptr null, i64 0}}, ptr %arena
  store ptr %space, ptr %arena
  ret void
}}""",
    "close": """
define internal void @close(ptr %arena) alwaysinline {
start:
  %last = getelementptr i64, ptr %arena, i64 2
  br label %test
test:
  %chunk = load ptr, ptr %last
  %done = icmp eq ptr %chunk, null
  br i1 %done, label %end, label %more, !prof !0
more:
  %before = load ptr, ptr %chunk
  store ptr %before, ptr %last
  call void @free(ptr %chunk)
  br label %test
end:
  ret void
}""",
    "allocate": f"""
define internal noalias ptr @allocate(ptr %arena, i64 %size) noinline nounwind {{
start:
  %room = getelementptr i64, ptr %arena, i64 1
  %next = load ptr, ptr %arena
  %left = load i64, ptr %room
  %fits = icmp ule i64 %size, %left
  br i1 %fits, label %take, label %weigh, !prof !0
weigh:
  %spent = getelementptr i64, ptr %arena, i64 3
  %total = load i64, ptr %spent
  %allowed = sub i64 {MOST_BYTES}, %total
  %within = icmp ule i64 %size, %allowed
  br i1 %within, label %ask, label %fail
ask:
  %double = add i64 %total, 65536
  %wanted = call i64 @llvm.umax.i64(i64 %size, i64 %double)
  %amount = call i64 @llvm.umin.i64(i64 %wanted, i64 %allowed)
  %whole = add i64 %amount, 8
  %chunk = call ptr @malloc(i64 %whole)
  %refused = icmp eq ptr %chunk, null
  br i1 %refused, label %fail, label %link
link:
  %last = getelementptr i64, ptr %arena, i64 2
  %before = load ptr, ptr %last
  store ptr %before, ptr %chunk
  store ptr %chunk, ptr %last
  %sum = add i64 %total, %amount
  store i64 %sum, ptr %spent
  %first = getelementptr i8, ptr %chunk, i64 8
  br label %take
take:
  %found = phi ptr [%next, %start], [%first, %link]
  %had = phi i64 [%left, %start], [%amount, %link]
  %after = getelementptr i8, ptr %found, i64 %size
  %rest = sub i64 %had, %size
  store ptr %after, ptr %arena
  store i64 %rest, ptr %room
  ret ptr %found
fail:
  ret ptr null
}}""",
    # For eight keys at a time, it counts those that go before each.
    "rank": """
define internal void @rank(ptr %keys, i64 %count, ptr %out) nounwind "min-legal-vector-width"="0" {
start:
  br label %block
block:
  %first = phi i64 [0, %start], [%further, %counted]
  %places = phi <8 x i64> [<i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>, %start],
    [%later, %counted]
  %from = getelementptr i64, ptr %keys, i64 %first
  %own = load <8 x i64>, ptr %from, align 8
  br label %other
other:
  %at = phi i64 [0, %block], [%next, %other]
  %ahead = phi <8 x i64> [%places, %block], [%closer, %other]
  %sum = phi <8 x i64> [zeroinitializer, %block], [%more, %other]
  %address = getelementptr i64, ptr %keys, i64 %at
  %key = load i64, ptr %address, align 8
  %lane = insertelement <8 x i64> poison, i64 %key, i32 0
  %lanes = shufflevector <8 x i64> %lane, <8 x i64> poison, <8 x i32> zeroinitializer
  %less = icmp slt <8 x i64> %lanes, %own
  %equal = icmp eq <8 x i64> %lanes, %own
  %earlier = icmp sgt <8 x i64> %ahead, zeroinitializer
  %tied = and <8 x i1> %equal, %earlier
  %before = or <8 x i1> %less, %tied
  %minus = sext <8 x i1> %before to <8 x i64>
  %more = sub <8 x i64> %sum, %minus
  %closer = sub <8 x i64> %ahead, <i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1>
  %next = add i64 %at, 1
  %again = icmp slt i64 %next, %count
  br i1 %again, label %other, label %counted
counted:
  %to = getelementptr i64, ptr %out, i64 %first
  store <8 x i64> %more, ptr %to, align 8
  %further = add i64 %first, 8
  %later = add <8 x i64> %places, <i64 8, i64 8, i64 8, i64 8, i64 8, i64 8, i64 8, i64 8>
  %left = icmp slt i64 %further, %count
  br i1 %left, label %block, label %end
end:
  ret void
}""",
    # LLVM leaves these operations on 128 bits to a library that a process may lack.
    "divide": """
define internal i128 @divide(i128 %a, i128 %b) noinline nounwind {
start:
  %p = call i128 @llvm.abs.i128(i128 %a, i1 false)
  %q = call i128 @llvm.abs.i128(i128 %b, i1 false)
  %both = or i128 %p, %q
  %small = icmp ult i128 %both, 18446744073709551616
  br i1 %small, label %quick, label %slow
quick:
  %x = trunc i128 %p to i64
  %y = trunc i128 %q to i64
  %z = udiv i64 %x, %y
  %near = zext i64 %z to i128
  br label %sign
slow:
  %place = phi i128 [127, %start], [%lower, %slow]
  %left = phi i128 [%p, %start], [%rest, %slow]
  %digits = phi i128 [0, %start], [%far, %slow]
  %top = lshr i128 %left, %place
  %goes = icmp uge i128 %top, %q
  %part = shl i128 %q, %place
  %less = sub i128 %left, %part
  %rest = select i1 %goes, i128 %less, i128 %left
  %digit = zext i1 %goes to i128
  %doubled = shl i128 %digits, 1
  %far = or i128 %doubled, %digit
  %lower = sub i128 %place, 1
  %done = icmp eq i128 %place, 0
  br i1 %done, label %sign, label %slow
sign:
  %size = phi i128 [%near, %quick], [%far, %slow]
  %signs = xor i128 %a, %b
  %negative = icmp slt i128 %signs, 0
  %opposite = sub i128 0, %size
  %found = select i1 %negative, i128 %opposite, i128 %size
  ret i128 %found
}""",
    # The top 63 bits round as the whole does, if the last of them says whether any more are set.
    "to_float": """
define internal double @to_float(i128 %a) noinline nounwind {
  %size = call i128 @llvm.abs.i128(i128 %a, i1 false)
  %zeros = call i128 @llvm.ctlz.i128(i128 %size, i1 false)
  %shift = call i128 @llvm.usub.sat.i128(i128 65, i128 %zeros)
  %top = lshr i128 %size, %shift
  %back = shl i128 %top, %shift
  %lost = icmp ne i128 %back, %size
  %sticky = zext i1 %lost to i64
  %word = trunc i128 %top to i64
  %marked = or i64 %word, %sticky
  %digits = sitofp i64 %marked to double
  %places = trunc i128 %shift to i64
  %biased = add i64 %places, 1023
  %bits = shl i64 %biased, 52
  %scale = bitcast i64 %bits to double
  %found = fmul double %digits, %scale
  %opposite = fneg double %found
  %negative = icmp slt i128 %a, 0
  %signed = select i1 %negative, double %opposite, double %found
  ret double %signed
}""",
    "to_int": """
define internal i192 @to_int(double %x) noinline nounwind {
  %bits = bitcast double %x to i64
  %high = lshr i64 %bits, 52
  %biased = and i64 %high, 2047
  %shift = call i64 @llvm.usub.sat.i64(i64 %biased, i64 1075)
  %exponent = shl i64 %shift, 52
  %reduced = sub i64 %bits, %exponent
  %within = bitcast i64 %reduced to double
  %word = fptosi double %within to i64
  %digits = sext i64 %word to i192
  %places = zext i64 %shift to i192
  %found = shl i192 %digits, %places
  ret i192 %found
}""",
    "malloc": "declare noalias ptr @malloc(i64)",
    "free": "declare void @free(ptr)",
}
_CALL = re.compile(r"call (?:noalias )?(\S+) @([a-z_][\w.]*)\((.*)\)")


def completed(text: str) -> str:
    """A module's text, with the functions that it calls."""
    parts, seen = [text], set()
    for part in parts:
        for result, name, arguments in _CALL.findall(part):
            if name not in seen and not name.startswith("recursive"):
                seen.add(name)
                kinds = ", ".join(argument.split()[0] for argument in arguments.split(", "))
                parts.append(_FUNCTIONS.get(name) or f"declare {result} @{name}({kinds})")
    return "\n".join([*parts, '!0 = !{!"branch_weights", i32 2000, i32 1}'])
