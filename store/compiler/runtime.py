"""The few functions that compiled code calls, as LLVM text.

An entry's temporaries come from its *arena*: a piece of its own stack frame, and then chunks from
`malloc`, which it frees as it returns. So threads share nothing, and nothing is counted.
"""

import re

STACK_BYTES = 16_384
MOST_BYTES = 256_000_000
MOST_DEPTH = 1000
MOST_RANKED = 128
"""A multiple of the lanes of `rank`."""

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
    # For eight keys at a time, it counts the lesser ones. Equal keys then take turns.
    "rank": f"""
define internal void @rank(ptr %keys, i64 %count, ptr %out) nounwind {{
start:
  %taken = alloca [{MOST_RANKED} x i8]
  call void @llvm.memset.p0.i64(ptr %taken, i8 0, i64 {MOST_RANKED}, i1 false)
  br label %block
block:
  %first = phi i64 [0, %start], [%further, %counted]
  %from = getelementptr i64, ptr %keys, i64 %first
  %own = load <8 x i64>, ptr %from, align 8
  br label %other
other:
  %at = phi i64 [0, %block], [%next, %other]
  %sum = phi <8 x i64> [zeroinitializer, %block], [%more, %other]
  %address = getelementptr i64, ptr %keys, i64 %at
  %key = load i64, ptr %address, align 8
  %lane = insertelement <8 x i64> poison, i64 %key, i32 0
  %lanes = shufflevector <8 x i64> %lane, <8 x i64> poison, <8 x i32> zeroinitializer
  %less = icmp slt <8 x i64> %lanes, %own
  %minus = sext <8 x i1> %less to <8 x i64>
  %more = sub <8 x i64> %sum, %minus
  %next = add i64 %at, 1
  %again = icmp slt i64 %next, %count
  br i1 %again, label %other, label %counted
counted:
  %to = getelementptr i64, ptr %out, i64 %first
  store <8 x i64> %more, ptr %to, align 8
  %further = add i64 %first, 8
  %left = icmp slt i64 %further, %count
  br i1 %left, label %block, label %tie
tie:
  %one = phi i64 [0, %counted], [%after, %tie]
  %cell = getelementptr i64, ptr %out, i64 %one
  %lesser = load i64, ptr %cell
  %tally = getelementptr i8, ptr %taken, i64 %lesser
  %equals = load i8, ptr %tally
  %raised = add i8 %equals, 1
  store i8 %raised, ptr %tally
  %behind = zext i8 %equals to i64
  %place = add i64 %lesser, %behind
  store i64 %place, ptr %cell
  %after = add i64 %one, 1
  %rest = icmp slt i64 %after, %count
  br i1 %rest, label %tie, label %end
end:
  ret void
}}""",
    # An entry of a log is the one before it, a list and an index.
    "is_logged": """
define internal i1 @is_logged(ptr %last, ptr %list, i64 %index) nounwind {
start:
  br label %test
test:
  %entry = phi ptr [%last, %start], [%before, %look]
  %done = icmp eq ptr %entry, null
  br i1 %done, label %end, label %look
look:
  %whole = load {ptr, ptr, i64}, ptr %entry
  %before = extractvalue {ptr, ptr, i64} %whole, 0
  %owner = extractvalue {ptr, ptr, i64} %whole, 1
  %place = extractvalue {ptr, ptr, i64} %whole, 2
  %there = icmp eq ptr %owner, %list
  %here = icmp eq i64 %place, %index
  %both = and i1 %there, %here
  br i1 %both, label %end, label %test
end:
  %found = xor i1 %done, true
  ret i1 %found
}""",
    "to_int": """
define internal i256 @to_int(double %x) noinline nounwind {
  %bits = bitcast double %x to i64
  %high = lshr i64 %bits, 52
  %biased = and i64 %high, 2047
  %shift = call i64 @llvm.usub.sat.i64(i64 %biased, i64 1075)
  %exponent = shl i64 %shift, 52
  %reduced = sub i64 %bits, %exponent
  %within = bitcast i64 %reduced to double
  %word = fptosi double %within to i64
  %digits = sext i64 %word to i256
  %places = zext i64 %shift to i256
  %found = shl i256 %digits, %places
  ret i256 %found
}""",
    "malloc": "declare noalias ptr @malloc(i64)",
    "free": "declare void @free(ptr)",
}
# LLVM leaves these operations on N bits to a library that a process may lack.
_DIVIDE = """
define internal iN @divideN(iN %a, iN %b) noinline nounwind {
start:
  %p = call iN @llvm.abs.iN(iN %a, i1 false)
  %q = call iN @llvm.abs.iN(iN %b, i1 false)
  %both = or iN %p, %q
  %small = icmp ult iN %both, 18446744073709551616
  br i1 %small, label %quick, label %slow
quick:
  %x = trunc iN %p to i64
  %y = trunc iN %q to i64
  %z = udiv i64 %x, %y
  %near = zext i64 %z to iN
  br label %sign
slow:
  %place = phi iN [TOP, %start], [%lower, %slow]
  %left = phi iN [%p, %start], [%rest, %slow]
  %digits = phi iN [0, %start], [%far, %slow]
  %top = lshr iN %left, %place
  %goes = icmp uge iN %top, %q
  %part = shl iN %q, %place
  %less = sub iN %left, %part
  %rest = select i1 %goes, iN %less, iN %left
  %digit = zext i1 %goes to iN
  %doubled = shl iN %digits, 1
  %far = or iN %doubled, %digit
  %lower = sub iN %place, 1
  %done = icmp eq iN %place, 0
  br i1 %done, label %sign, label %slow
sign:
  %size = phi iN [%near, %quick], [%far, %slow]
  %signs = xor iN %a, %b
  %negative = icmp slt iN %signs, 0
  %opposite = sub iN 0, %size
  %found = select i1 %negative, iN %opposite, iN %size
  ret iN %found
}"""
# The top 63 bits round as the whole does, if the last of them says whether any more are set.
_TO_FLOAT = """
define internal double @to_floatN(iN %a) noinline nounwind {
  %size = call iN @llvm.abs.iN(iN %a, i1 false)
  %zeros = call iN @llvm.ctlz.iN(iN %size, i1 false)
  %shift = call iN @llvm.usub.sat.iN(iN CUT, iN %zeros)
  %top = lshr iN %size, %shift
  %back = shl iN %top, %shift
  %lost = icmp ne iN %back, %size
  %sticky = zext i1 %lost to i64
  %word = trunc iN %top to i64
  %marked = or i64 %word, %sticky
  %digits = sitofp i64 %marked to double
  %places = trunc iN %shift to i64
  %biased = add i64 %places, 1023
  %bits = shl i64 %biased, 52
  %scale = bitcast i64 %bits to double
  %found = fmul double %digits, %scale
  %opposite = fneg double %found
  %negative = icmp slt iN %a, 0
  %signed = select i1 %negative, double %opposite, double %found
  ret double %signed
}"""
_FUNCTIONS |= {
    f"{name}{n}": text.replace("N", f"{n}").replace("TOP", f"{n - 1}").replace("CUT", f"{n - 63}")
    for name, text in (("divide", _DIVIDE), ("to_float", _TO_FLOAT))
    for n in (128, 192)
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
