//! Pipes. Their instructions have the operands of the functions that clang calls for OpenCL C's.

use super::calls::Arg;
use super::instructions::Translation;
use super::types::Type;
use super::{Operands, Translator, Value};
use spirv::Op;

pub const READ_END: Type = Type::Handle(r#"target("spirv.Pipe", 0)"#);
pub const RESERVATION: Type = Type::Handle(r#"target("spirv.ReserveId")"#);
pub const WRITE_END: Type = Type::Handle(r#"target("spirv.Pipe", 1)"#);

impl Translator<'_> {
    /// `CLK_NULL_RESERVE_ID`, which producers spell as a null or as a cast of all ones.
    pub fn null_reservation(&mut self) -> Value {
        self.call("ocl.null_reserve_id", &RESERVATION, &[])
    }

    pub fn pipe(&mut self, op: Op, ty: &Type, mut operands: Operands) -> Translation {
        use Op::*;
        let name = match op {
            ReadPipe => "read_pipe_2",
            WritePipe => "write_pipe_2",
            ReservedReadPipe => "read_pipe_4",
            ReservedWritePipe => "write_pipe_4",
            ReserveReadPipePackets | GroupReserveReadPipePackets => "reserve_read_pipe",
            ReserveWritePipePackets | GroupReserveWritePipePackets => "reserve_write_pipe",
            CommitReadPipe | GroupCommitReadPipe => "commit_read_pipe",
            CommitWritePipe | GroupCommitWritePipe => "commit_write_pipe",
            GetNumPipePackets => "get_pipe_num_packets",
            GetMaxPipePackets => "get_pipe_max_packets",
            IsValidReserveId => {
                let reservation = Arg::named(&self.next(&mut operands)?, "ocl_reserveid");
                return Ok(Some(self.builtin("is_valid_reserve_id", ty, &[reservation])));
            }
            _ => return Ok(None),
        };
        let is_of_group = matches!(op, GroupReserveReadPipePackets | GroupReserveWritePipePackets)
            || matches!(op, GroupCommitReadPipe | GroupCommitWritePipe);
        let group = if is_of_group { format!("{}_", self.group_name(&mut operands)?) } else { "".into() };
        let args = self.take_rest(operands)?;
        let end = match args.first().map(|pipe| pipe.ty.is(&READ_END)) {
            Some(is_read) if name.starts_with("get_") => {
                if is_read {
                    "_ro"
                } else {
                    "_wo"
                }
            }
            _ => "",
        };
        Ok(Some(self.call(&format!("__{group}{name}{end}"), ty, &args.iter().collect::<Vec<_>>())))
    }
}
