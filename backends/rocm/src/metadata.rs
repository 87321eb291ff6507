//! Reads numbers from a code object's metadata.
//!
//! The metadata is MessagePack, in an ELF note near the start. With one kernel in each code object,
//! a key needs no path: its value is whatever follows the key's own encoding.

/// The value of each entry with this key, which is shorter than 32 bytes.
pub fn numbers(code: &[u8], key: &str) -> Vec<u32> {
    const SHORT_STRING: u8 = 0xa0;
    let encoded = [&[SHORT_STRING | key.len() as u8], key.as_bytes()].concat();
    (0..code.len())
        .filter_map(|at| unsigned(code[at..].strip_prefix(&encoded[..])?))
        .collect()
}

/// The value of the first entry with this key.
pub fn number(code: &[u8], key: &str) -> Option<u32> {
    numbers(code, key).first().copied()
}

fn unsigned(bytes: &[u8]) -> Option<u32> {
    match *bytes {
        [small @ ..0x80, ..] | [0xcc, small, ..] => Some(small.into()),
        [0xcd, a, b, ..] => Some(u16::from_be_bytes([a, b]).into()),
        [0xce, a, b, c, d, ..] => Some(u32::from_be_bytes([a, b, c, d])),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #[test]
        fn a_number_is_read_only_if_it_is_whole(noise: Vec<u8>, value: u32, missing in 0..5usize) {
            let code = [&noise, &b"\xa5.size\xce"[..], &value.to_be_bytes()].concat();
            let found = super::number(&code[..code.len() - missing], ".size");
            assert_eq!(found, (missing == 0).then_some(value));
        }
    }
}
