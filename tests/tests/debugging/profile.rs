//! The table and the trace of `--profile`.

use cruller_client::sys::CL_PROFILING_COMMAND_END;
use cruller_client::{Context, Device, NdRange, Value};
use cruller_tests::child::{is_child, run_child};
use serde_json::Value as Json;

use crate::observed_child;

const SOURCE: &str = "kernel void uneven(global float *out, int turns) {
    float x = get_global_id(0);
    if (get_global_id(0) % 4 == 0)
        for (int i = 0; i < turns; i++)
            x = native_sin(native_sqrt(x * x + 1.0f));
    out[get_global_id(0)] = x;
}";

fn launch_twice() {
    let context = Context::new(Device::first().unwrap()).unwrap();
    let (kernel, out) =
        (context.build(SOURCE, "").unwrap().kernel("uneven").unwrap(), context.buffer::<f32>(256).unwrap());
    kernel.set_args(&[&out, &Value(100)]).unwrap();
    for queue in [(); 2].map(|()| context.queue(0).unwrap()) {
        let event = queue.launch(&kernel, NdRange::grouped([256], [64]), &[]).unwrap();
        queue.read(&out).unwrap();
        assert!(event.time(CL_PROFILING_COMMAND_END).is_err(), "the queue asked for no times");
    }
}

#[test]
fn the_table_agrees_with_the_statistics_and_the_trace_has_each_command() {
    if is_child() {
        return launch_twice();
    }
    let trace = tempfile::NamedTempFile::new().unwrap();
    let finished = run_child(&mut observed_child("hsw", &format!("--profile={}", trace.path().display())));
    let words_of = |start: &str, below: usize| -> Vec<&str> {
        let line = finished.stderr.lines().skip_while(|line| !line.starts_with(start)).nth(below);
        line.unwrap_or_else(|| panic!("{}", finished.stderr)).split_whitespace().collect()
    };
    let total = |field: &str| finished.walkers.iter().map(|it| it[field].as_u64().unwrap()).sum::<u64>().to_string();
    let simd = finished.walkers[0]["simd"].to_string();
    assert_eq!(words_of("uneven ", 0)[..6], ["uneven", "2", &total("instructions"), &total("cycles"), &simd, "0"]);
    let hottest = words_of("hottest lines of uneven", 2);
    assert!(hottest[2].starts_with("25.") && hottest[3..5] == ["<source>:5", "x"], "{}", finished.stderr);

    let trace: Json = serde_json::from_reader(trace).unwrap();
    let spans: Vec<_> = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X").collect();
    assert_eq!(Vec::from_iter(spans.iter().map(|span| &span["name"])), ["uneven", "read", "uneven", "read"]);
    assert!(spans[0]["tid"] == spans[1]["tid"] && spans[1]["tid"] != spans[2]["tid"]);
    assert!(spans.is_sorted_by_key(|span| span["ts"].as_f64()) && spans[0]["dur"].as_f64() > Some(0.0));
}
