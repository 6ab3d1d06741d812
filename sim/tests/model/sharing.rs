//! What open files share: objects through dma-bufs, and the engine by priority.

use std::os::fd::{AsFd, AsRawFd};
use std::sync::Arc;

use cruller_drm::i915::{self, Domains, tiling};
use cruller_drm::{Buffer, Errno, Gpu, MapMode, Node};

use crate::rig::Rig;

fn errno<T>(result: std::io::Result<T>) -> Option<Errno> {
    result.err().as_ref().and_then(Errno::from_io_error)
}

#[test]
fn a_file_has_one_handle_for_a_dma_buf() {
    let rig = Rig::new("skl");
    let (other, buffer) = (Gpu::new(Arc::new(rig.model.open_again())), Buffer::new(&rig.gpu, 5000).unwrap());
    let is_known = |handle| other.request(i915::GemBusy { handle, busy: 0 }).is_ok();
    assert!(!is_known(buffer.handle()));
    buffer.map(MapMode::WriteBack).unwrap().write(8188, &[1, 2, 3, 4]);
    buffer.set_tiling(tiling::X, 512).unwrap();
    let [first, second] = [(); 2].map(|()| buffer.export().unwrap());
    assert_eq!(Buffer::import(&rig.gpu, first.as_fd()).unwrap().handle(), buffer.handle());
    assert!(!buffer.is_busy().unwrap(), "the handle outlives its import");
    drop(buffer);

    let [one, two] = [&first, &second].map(|dma_buf| Buffer::import(&other, dma_buf.as_fd()).unwrap());
    drop((first, second));
    let handle = one.handle();
    assert_eq!((two.handle(), two.size(), two.tiling().unwrap()), (handle, 8192, tiling::X));
    drop(one);
    assert_eq!(two.map(MapMode::WriteBack).unwrap().load_u32(8188), 0x0403_0201);
    drop(two);
    assert!(!is_known(handle));
}

#[test]
fn only_a_dma_buf_is_imported() {
    let (rig, file) = (Rig::new("skl"), tempfile::tempfile().unwrap());
    let import = |fd| errno(rig.gpu.request(i915::PrimeImport { fd, ..Default::default() }));
    assert_eq!([import(file.as_raw_fd()), import(-1)], [Some(Errno::INVAL), Some(Errno::BADF)]);
    let export = |handle, flags| errno(rig.gpu.request(i915::PrimeExport { handle, flags, fd: 0 }));
    assert_eq!([export(rig.output.handle(), 1), export(999, 0)], [Some(Errno::INVAL), Some(Errno::NOENT)]);
}

#[test]
fn the_aperture_shows_tiles_as_rows() {
    // Byte 20 of row 1 is at 512 + 16 + 4 in a Y tile, and bit 9 then flips bit 6.
    for (device, offset) in [("skl", 532), ("hsw", 596)] {
        let rig = Rig::new(device);
        let (handle, gtt) = (rig.output.handle(), Domains::GTT.bits());
        rig.output.set_tiling(tiling::Y, 256).unwrap();
        let tiles = rig.output.map(MapMode::WriteBack).unwrap();
        tiles.write(offset, &[1]);
        let start = rig.gpu.request(i915::GemMmapOffset { handle, ..Default::default() }).unwrap().offset;
        let rows = rig.model.mmap(start, 4096).unwrap();
        // SAFETY: the byte lies in the mapping.
        assert_eq!(unsafe { rows.as_mut_ptr().add(276).replace(2) }, 1);
        rig.gpu.request(i915::GemSetDomain { handle, read_domains: gtt, write_domain: 0 }).unwrap();
        assert_eq!(tiles.load_u32(offset), 2);
    }
}

#[test]
fn priorities_need_a_scheduler() {
    let (skl, hsw) = (Rig::new("skl"), Rig::new("hsw"));
    assert!(skl.gpu.has_priorities().unwrap() && !hsw.gpu.has_priorities().unwrap());
    assert_eq!(errno(hsw.context.set_priority(-1)), Some(Errno::NODEV));
    assert_eq!(
        [-1023, -1024, 1024].map(|it| errno(skl.context.set_priority(it))),
        [None, Some(Errno::INVAL), Some(Errno::INVAL)]
    );
}
