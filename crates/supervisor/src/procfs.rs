//! Lists processes from `/proc`. This never waits for one, even if it is stuck in the kernel.

use std::fs;

pub struct Entry {
    pub pid: u32,
    pub parent: u32,
    pub name: String,
    /// A letter such as R for running, T for stopped or Z for ended.
    pub state: char,
}

pub fn entries() -> impl Iterator<Item = Entry> {
    let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
    folders.filter_map(|folder| {
        let pid = folder.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(folder.path().join("stat")).ok()?;
        // The state and the parent follow the name, which is in brackets and may hold any bytes.
        let stat = String::from_utf8_lossy(&stat);
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        Some(Entry {
            pid,
            parent: rest.split(' ').nth(1)?.parse().ok()?,
            name: name.into(),
            state: rest.chars().next()?,
        })
    })
}
