use cruller_isa::Device;
use cruller_isa::device::{Generation, Platform, ScratchEncoding, SlmEncoding};

use crate::{device, shared_data};

#[test]
fn the_table_has_exactly_mesas_pci_ids() {
    let Some(path) = shared_data("pci-ids.tsv") else { return };
    let table = std::fs::read_to_string(path).unwrap();
    for line in table.lines().skip(1) {
        let [id, generation, platform, configuration, _] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let found = device(id);
        let tier = found.tier().to_lowercase().replace('.', "_");
        assert_eq!(found.name(), platform, "{id}");
        assert_eq!(format!("{platform}_{tier}").trim_end_matches('_'), configuration, "{id}");
        assert_eq!(format!("{:?}", found.generation), format!("Gen{}", generation.replace('.', "")), "{id}");
    }
    assert_eq!(Device::all().count(), table.lines().count() - 1);
}

#[test]
fn names_and_ids_parse_back() {
    for platform in Platform::ALL {
        assert_eq!(device(platform.name()).platform(), platform);
    }
    for known in Device::all() {
        assert_eq!(device(&known.to_string()), known);
    }
    assert_eq!(device("0x0A16").generation, Generation::Gen75);
    for bad in ["", "tgl", "0x", "0x9a49", "0x10166"] {
        assert!(bad.parse::<Device>().unwrap_err().to_string().contains("ivb byt hsw"), "{bad}");
    }
}

#[test]
fn thread_ids_cover_every_thread_and_fit_their_field() {
    for known in Device::all() {
        assert!(known.thread_ids() >= known.topology().threads(), "{known:?}");
        assert!(known.max_threads_per_group() <= known.topology().threads_per_subslice().min(64), "{known:?}");
        assert!(known.topology().threads() <= known.thread_id_mask + 1, "{known:?}");
    }
    assert_eq!(["ivb", "hsw", "skl", "icl"].map(|name| device(name).thread_ids()), [128, 256, 224, 512]);
}

#[test]
fn size_fields_round_up_and_end() {
    assert_eq!(
        [0, 1, 4097, 65536, 65537].map(|bytes| SlmEncoding::Pages.encode(bytes)),
        [Some(0), Some(1), Some(2), Some(16), None]
    );
    assert_eq!(
        [0, 1, 4097, 65536, 65537].map(|bytes| SlmEncoding::Log2.encode(bytes)),
        [Some(0), Some(1), Some(4), Some(7), None]
    );
    for (encoding, field) in
        [(ScratchEncoding::Linear, 4), (ScratchEncoding::PowersFrom2K, 2), (ScratchEncoding::PowersFrom1K, 3)]
    {
        assert_eq!(encoding.encode(5000), Some(field));
        assert!(encoding.encode(encoding.max_bytes()).is_some());
        assert_eq!(encoding.encode(encoding.max_bytes() + 1), None);
    }
}
