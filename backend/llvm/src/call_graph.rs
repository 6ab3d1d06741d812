//! Which function calls which. OpenCL C has no recursion and no function pointers, so this is exact and acyclic.

use crate::llvm::{Function, Module, Value, calls_of};
use crate::mangling::demangle;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct CallGraph<'c> {
    callees: FxHashMap<Function<'c>, Vec<Function<'c>>>,
    /// Every function, declarations included, after all that it calls.
    pub callees_first: Vec<Function<'c>>,
}

impl<'c> CallGraph<'c> {
    /// Refuses recursion, by name.
    pub fn new(module: &Module<'c>) -> Result<Self, String> {
        let mut graph =
            Self { callees: module.functions().map(|it| (it, Vec::new())).collect(), callees_first: Vec::new() };
        for callee in module.functions() {
            calls_of(callee)
                .into_iter()
                .for_each(|call| graph.callees.entry(call.function()).or_default().push(callee));
        }
        graph.callees_first = graph.post_order(module.functions())?;
        Ok(graph)
    }

    /// One entry for each call.
    pub fn callees(&self, function: Function<'c>) -> &[Function<'c>] {
        &self.callees[&function]
    }

    /// The root and the definitions that it reaches, each before all that it calls.
    pub fn reachable_from(&self, root: Function<'c>) -> Vec<Function<'c>> {
        let order = self.post_order([root]).expect("`new` found no cycle");
        order.into_iter().rev().filter(|function| function.count_basic_blocks() > 0).collect()
    }

    /// The functions that are or that reach one of the given kind.
    pub fn reaching(&self, is_target: impl Fn(Function<'c>) -> bool) -> FxHashSet<Function<'c>> {
        let mut reaching = FxHashSet::default();
        for &function in &self.callees_first {
            if is_target(function) || self.callees(function).iter().any(|callee| reaching.contains(callee)) {
                reaching.insert(function);
            }
        }
        reaching
    }

    fn post_order(&self, roots: impl IntoIterator<Item = Function<'c>>) -> Result<Vec<Function<'c>>, String> {
        let mut walk = Walk { graph: self, path: Vec::new(), finished: FxHashMap::default(), order: Vec::new() };
        roots.into_iter().try_for_each(|root| walk.visit(root))?;
        Ok(walk.order)
    }
}

struct Walk<'g, 'c> {
    graph: &'g CallGraph<'c>,
    path: Vec<Function<'c>>,
    /// False while a function is on the path.
    finished: FxHashMap<Function<'c>, bool>,
    order: Vec<Function<'c>>,
}

impl<'c> Walk<'_, 'c> {
    fn visit(&mut self, function: Function<'c>) -> Result<(), String> {
        match self.finished.get(&function) {
            Some(true) => return Ok(()),
            Some(false) => {
                let cycle = self.path.iter().skip_while(|&&caller| caller != function).chain([&function]);
                let names: Vec<_> = cycle.map(|&function| demangle(&Value::from(function).name())).collect();
                return Err(format!("OpenCL C does not allow recursion: '{}'", names.join("' calls '")));
            }
            None => self.finished.insert(function, false),
        };
        self.path.push(function);
        self.graph.callees(function).iter().try_for_each(|&callee| self.visit(callee))?;
        self.path.pop();
        self.finished.insert(function, true);
        self.order.push(function);
        Ok(())
    }
}
