//! What asserts leave in a kernel. `utest_run` has what they do.

use super::*;

const KERNEL: &str = "kernel void k(global int *p) { CHECK; barrier(CLK_GLOBAL_MEM_FENCE); p[1] = p[0]; }";

fn with_check(check: &str, options: &str) -> Unit {
    import_request(&request(&KERNEL.replace("CHECK", check), options)).units.remove(0)
}

#[test]
fn an_assert_that_is_removed_or_proved_leaves_nothing() {
    let plain = with_check("", "");
    for unit in [with_check("assert(undeclared)", "-D NDEBUG"), with_check("assert((p[0] & 1) < 2)", "")] {
        assert_eq!((unit.to_string(), &unit.signature), (plain.to_string(), &plain.signature));
    }
    for options in ["", "-cl-opt-disable"] {
        let signature = with_check("assert(p[0])", options).signature;
        assert!(signature.asserts && !signature.prints);
    }
}

#[test]
fn units_may_disagree_on_the_address_space_of_the_texts() {
    let part = |name: &str, space: u32| {
        let text = format!(
            r#"target triple = "spir64-unknown-unknown"
            @text = private addrspace({space}) constant [2 x i8] c"x\00"
            declare spir_func void @__assert_fail(ptr addrspace({space}), ptr addrspace({space}), i32, ptr addrspace({space})) noreturn
            define spir_kernel void @{name}() {{
              call spir_func void @__assert_fail(ptr addrspace({space}) @text, ptr addrspace({space}) @text, i32 1, ptr addrspace({space}) null)
              unreachable
            }}"#
        );
        cruller_llvm::assemble(&text).unwrap()
    };
    let linked = Request { input: Input::Parts(vec![part("a", 1), part("b", 2)]), ..request("", "") };
    assert_eq!(import_request(&linked).units.iter().filter(|unit| unit.signature.asserts).count(), 2);
}

#[test]
fn other_symbols_and_other_parameters_are_named() {
    for (name, cause) in [("__assert_rtn", "undefined function '__assert_rtn'"), ("_wassert", "'_wassert' is declared")]
    {
        let (imported, response) =
            try_import(&request(&format!("void {name}(int); kernel void k() {{ {name}(1); }}"), ""));
        assert!(imported.is_err() && response.log.contains(cause), "{}", response.log);
    }
}
