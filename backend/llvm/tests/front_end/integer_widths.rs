//! LLVM's integer operations and intrinsics at native and odd widths, against arithmetic in 128 bits.

use crate::{import_request, launch, request, run};
use cruller_abi::protocol::Input;

#[derive(Clone, Copy)]
struct Args {
    bits: u32,
    a: u128,
    b: u128,
    /// Less than the width.
    c: u32,
}

impl Args {
    fn signed(self) -> (i128, i128) {
        let extend = |value: u128| (value as i128) << (128 - self.bits) >> (128 - self.bits);
        (extend(self.a), extend(self.b))
    }

    fn max(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    fn saturate(self, value: i128) -> i128 {
        let max = (self.max() >> 1) as i128;
        value.clamp(-max - 1, max)
    }

    fn overflows(self, operation: fn(i128, i128) -> Option<i128>) -> u128 {
        let (a, b) = self.signed();
        operation(a, b).is_none_or(|exact| self.saturate(exact) != exact).into()
    }
}

/// IR that defines `%r`, in which `T` is the type; the widest width that it takes; and its value.
type Case = (&'static str, u32, fn(Args) -> u128);

const CASES: &[Case] = &[
    ("%r = add T %a, %b", 128, |x| x.a.wrapping_add(x.b)),
    ("%r = sub T %a, %b", 128, |x| x.a.wrapping_sub(x.b)),
    ("%r = mul T %a, %b", 128, |x| x.a.wrapping_mul(x.b)),
    ("%r = xor T %a, -1", 128, |x| !x.a),
    ("%r = shl T %a, %c", 128, |x| x.a << x.c),
    ("%r = lshr T %a, %c", 128, |x| x.a >> x.c),
    ("%r = ashr T %a, %c", 128, |x| (x.signed().0 >> x.c) as u128),
    ("%d = or T %b, 1 \n %r = udiv T %a, %d", 64, |x| x.a / (x.b | 1)),
    ("%d = or T %b, 1 \n %r = urem T %a, %d", 64, |x| x.a % (x.b | 1)),
    ("%d = or T %b, 1 \n %e = or T %a, 1 \n %r = sdiv T %e, %d", 64, |x| {
        ((x.signed().0 | 1) / (x.signed().1 | 1)) as u128
    }),
    ("%f = icmp slt T %a, %b \n %r = select i1 %f, T 1, T 0", 128, |x| (x.signed().0 < x.signed().1).into()),
    ("%f = icmp uge T %a, %b \n %r = select i1 %f, T 1, T 0", 128, |x| (x.a >= x.b).into()),
    ("%f = icmp ne T %a, %b \n %r = select i1 %f, T 1, T 0", 128, |x| (x.a != x.b).into()),
    ("%w = sext T %a to i200 \n %s = lshr i200 %w, 5 \n %r = trunc i200 %s to T", 128, |x| (x.signed().0 >> 5) as u128),
    ("%r = call T @llvm.smin.T(T %a, T %b)", 128, |x| x.signed().0.min(x.signed().1) as u128),
    ("%r = call T @llvm.umax.T(T %a, T %b)", 128, |x| x.a.max(x.b)),
    ("%r = call T @llvm.abs.T(T %a, i1 0)", 128, |x| x.signed().0.unsigned_abs()),
    ("%r = call T @llvm.ctlz.T(T %a, i1 0)", 64, |x| (x.a.leading_zeros() + x.bits - 128).into()),
    ("%r = call T @llvm.cttz.T(T %a, i1 0)", 64, |x| x.a.trailing_zeros().min(x.bits).into()),
    ("%r = call T @llvm.ctpop.T(T %a)", 64, |x| x.a.count_ones().into()),
    ("%r = call T @llvm.bitreverse.T(T %a)", 64, |x| x.a.reverse_bits() >> (128 - x.bits)),
    ("%r = call T @llvm.bswap.T(T %a)", 128, |x| x.a.swap_bytes() >> (128 - x.bits)),
    ("%r = call T @llvm.fshl.T(T %a, T %b, T %b)", 64, |x| {
        (x.a << x.bits | x.b) << (x.b % u128::from(x.bits)) >> x.bits
    }),
    ("%r = call T @llvm.fshr.T(T %a, T %b, T %c)", 64, |x| (x.a << x.bits | x.b) >> x.c),
    ("%r = call T @llvm.fshr.T(T %a, T %a, T %c)", 64, |x| (x.a << x.bits | x.a) >> x.c),
    ("%r = call T @llvm.uadd.sat.T(T %a, T %b)", 128, |x| x.a.saturating_add(x.b).min(x.max())),
    ("%r = call T @llvm.usub.sat.T(T %a, T %b)", 128, |x| x.a.saturating_sub(x.b)),
    ("%r = call T @llvm.sadd.sat.T(T %a, T %b)", 128, |x| {
        x.saturate(x.signed().0.saturating_add(x.signed().1)) as u128
    }),
    ("%r = call T @llvm.ssub.sat.T(T %a, T %b)", 128, |x| {
        x.saturate(x.signed().0.saturating_sub(x.signed().1)) as u128
    }),
    ("%r = call T @llvm.scmp.T.T(T %a, T %b)", 128, |x| x.signed().0.cmp(&x.signed().1) as i128 as u128),
    ("OVERFLOW uadd", 128, |x| x.a.checked_add(x.b).is_none_or(|sum| sum > x.max()).into()),
    ("OVERFLOW usub", 128, |x| (x.a < x.b).into()),
    ("OVERFLOW umul", 128, |x| x.a.checked_mul(x.b).is_none_or(|product| product > x.max()).into()),
    ("OVERFLOW sadd", 128, |x| x.overflows(i128::checked_add)),
    ("OVERFLOW ssub", 128, |x| x.overflows(i128::checked_sub)),
    ("OVERFLOW smul", 128, |x| x.overflows(i128::checked_mul)),
];

fn kernel(body: &str, bits: u32) -> String {
    let body = match body.strip_prefix("OVERFLOW ") {
        Some(name) => format!(
            "%p = call {{T, i1}} @llvm.{name}.with.overflow.T(T %a, T %b)
             %f = extractvalue {{T, i1}} %p, 1
             %r = select i1 %f, T 1, T 0"
        ),
        None => body.to_owned(),
    };
    let text = format!(
        "target triple = \"spir64\"
        declare spir_func i32 @gpu.local_id(i32)
        define spir_kernel void @k(ptr addrspace(1) %rows) {{
            %i = call spir_func i32 @gpu.local_id(i32 0)
            %pa = getelementptr [48 x i8], ptr addrspace(1) %rows, i32 %i
            %pb = getelementptr i8, ptr addrspace(1) %pa, i32 16
            %pc = getelementptr i8, ptr addrspace(1) %pa, i32 32
            %a = load T, ptr addrspace(1) %pa, align 4
            %b = load T, ptr addrspace(1) %pb, align 4
            %c = load T, ptr addrspace(1) %pc, align 4
            {body}
            store T %r, ptr addrspace(1) %pa, align 4
            ret void
        }}"
    );
    text.replace('T', &format!("i{bits}"))
}

#[test]
fn every_width_computes_as_llvm_defines() {
    let mut random = fastrand::Rng::with_seed(5);
    for bits in [1, 2, 8, 16, 24, 32, 33, 48, 64, 65, 128] {
        let max = u128::MAX >> (128 - bits);
        let mut sample = || {
            let value = [random.u128(..) >> random.u32(..128), max >> 1, 0, random.u128(..)][random.usize(..4)];
            (if random.bool() { value } else { !value }) & max
        };
        let rows: Vec<_> = (0..200).map(|index| Args { bits, a: sample(), b: sample(), c: index % bits }).collect();
        let input: Vec<_> = rows.iter().flat_map(|x| [x.a, x.b, x.c.into()]).flat_map(u128::to_le_bytes).collect();
        for &(body, widest, reference) in CASES {
            let is_undefined = body.contains("bswap") && bits % 16 != 0
                || bits == 1 && (body.contains("scmp") || body.contains("sdiv"));
            if bits > widest || is_undefined {
                continue;
            }
            let mut request = request("", "-cl-opt-disable");
            request.input = Input::Bitcode(cruller_llvm::assemble(&kernel(body, bits)).unwrap());
            let output = run(&import_request(&request), launch(rows.len(), vec![input.clone()]));
            for (x, row) in rows.iter().zip(output.chunks(48)) {
                let result = u128::from_le_bytes(*row.first_chunk().unwrap());
                assert_eq!(result, reference(*x) & max, "{body} on i{bits} {:#x}, {:#x}, {}", x.a, x.b, x.c);
            }
        }
    }
}
