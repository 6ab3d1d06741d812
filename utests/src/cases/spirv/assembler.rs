//! Writes small SPIR-V modules. Most hold one kernel, `k(global uint *out)`, that stores a value at its global id.

use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, LinkageType, MemoryModel, Op, StorageClass,
};

/// The ids that every module defines. A case numbers its own from 20.
pub const UINT: u32 = 1;
pub const ULONG: u32 = 2;
pub const BOOL: u32 = 3;
/// The type `uint (uint)`.
pub const UNARY: u32 = 4;
/// In the kernel, `(uint)get_global_id(0)`.
pub const ITEM: u32 = 5;
const VOID: u32 = 6;
const ULONG3: u32 = 7;
const INPUT_POINTER: u32 = 8;
const GLOBAL_ID: u32 = 9;
const BUFFER: u32 = 10;
const KERNEL_TYPE: u32 = 11;
const KERNEL: u32 = 12;

/// The sections that cases add to, in their order.
#[derive(Default)]
pub struct Module {
    capabilities: Vec<u32>,
    extensions: Vec<u32>,
    entry_points: Vec<u32>,
    decorations: Vec<u32>,
    constants: Vec<u32>,
    functions: Vec<u32>,
}

pub type Instruction<'a> = (Op, &'a [u32]);

fn words(instructions: &[Instruction]) -> Vec<u32> {
    let encode = |&(op, operands): &Instruction| [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat();
    instructions.iter().flat_map(encode).collect()
}

fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

impl Module {
    pub fn needing(mut self, capability: Capability) -> Self {
        self.capabilities.extend(words(&[(Op::Capability, &[capability as u32])]));
        self
    }

    pub fn using(mut self, extension: &str) -> Self {
        self.extensions.extend(words(&[(Op::Extension, &string(extension))]));
        self
    }

    pub fn decorate(mut self, id: u32, decoration: Decoration, operands: &[u32]) -> Self {
        self.decorations.extend(words(&[(Op::Decorate, &[&[id, decoration as u32], operands].concat())]));
        self
    }

    pub fn link(self, id: u32, name: &str, linkage: LinkageType) -> Self {
        self.decorate(id, Decoration::LinkageAttributes, &[string(name), vec![linkage as u32]].concat())
    }

    pub fn constants(mut self, instructions: &[Instruction]) -> Self {
        self.constants.extend(words(instructions));
        self
    }

    /// A function of the type [`UNARY`], whose parameter has the next id. Without instructions it is declared.
    pub fn function(mut self, id: u32, body: &[Instruction]) -> Self {
        self.functions
            .extend(words(&[(Op::Function, &[UINT, id, 0, UNARY]), (Op::FunctionParameter, &[UINT, id + 1])]));
        self.functions.extend(words(&[body, &[(Op::FunctionEnd, &[])]].concat()));
        self
    }

    /// The kernel stores `result`, which `body` may compute.
    pub fn kernel(mut self, body: &[Instruction], result: u32) -> Self {
        let [out, label, ids, id, address] = [13, 14, 15, 16, 17];
        let entry_point = [&[ExecutionModel::Kernel as u32, KERNEL], &string("k")[..], &[GLOBAL_ID]].concat();
        self.entry_points = words(&[(Op::EntryPoint, &entry_point)]);
        self.functions.extend(words(&[
            (Op::Function, &[VOID, KERNEL, 0, KERNEL_TYPE]),
            (Op::FunctionParameter, &[BUFFER, out]),
            (Op::Label, &[label]),
            (Op::Load, &[ULONG3, ids, GLOBAL_ID]),
            (Op::CompositeExtract, &[ULONG, id, ids, 0]),
            (Op::UConvert, &[UINT, ITEM, id]),
        ]));
        self.functions.extend(words(body));
        self.functions.extend(words(&[
            (Op::InBoundsPtrAccessChain, &[BUFFER, address, out, id]),
            (Op::Store, &[address, result]),
            (Op::Return, &[]),
            (Op::FunctionEnd, &[]),
        ]));
        self
    }

    /// As SPIR-V 1.0.
    pub fn bytes(self) -> Vec<u8> {
        let usual = [Capability::Addresses, Capability::Kernel, Capability::Int64, Capability::Linkage];
        let this = usual.into_iter().fold(self, Self::needing);
        let this = this.decorate(GLOBAL_ID, Decoration::BuiltIn, &[BuiltIn::GlobalInvocationId as u32]);
        let model = words(&[(Op::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32])]);
        let types = words(&[
            (Op::TypeInt, &[UINT, 32, 0]),
            (Op::TypeInt, &[ULONG, 64, 0]),
            (Op::TypeBool, &[BOOL]),
            (Op::TypeFunction, &[UNARY, UINT, UINT]),
            (Op::TypeVoid, &[VOID]),
            (Op::TypeVector, &[ULONG3, ULONG, 3]),
            (Op::TypePointer, &[INPUT_POINTER, StorageClass::Input as u32, ULONG3]),
            (Op::Variable, &[INPUT_POINTER, GLOBAL_ID, StorageClass::Input as u32]),
            (Op::TypePointer, &[BUFFER, StorageClass::CrossWorkgroup as u32, UINT]),
            (Op::TypeFunction, &[KERNEL_TYPE, VOID, BUFFER]),
        ]);
        let Self { capabilities, extensions, entry_points, decorations, constants, functions } = this;
        let header = vec![spirv::MAGIC_NUMBER, 1 << 16, 0, 100, 0];
        let sections =
            [header, capabilities, extensions, model, entry_points, decorations, types, constants, functions];
        bytemuck::cast_slice(&sections.concat()).to_vec()
    }
}
