//! The store makes a start cheap, and whatever is wrong with it changes no answer.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use patchbay_index::{Reader, Workspace};

use crate::markers::{FIXTURES, cases};
use crate::support::{Folder, answers, ask, let_stamps_settle, uses};

fn stored_files(folder: &Folder, extension: &str) -> Vec<PathBuf> {
    let list = |path| fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = list(folder.cache().join("facts")).flat_map(list).collect();
    files.retain(|path| path.to_string_lossy().ends_with(extension));
    files.sort_by_key(|path| path.extension().map(ToOwned::to_owned));
    files
}

fn modules(count: usize) -> Folder {
    let module = |index| (format!("m{index}.py"), format!("from base import f\ndef g{index}(): f()\n"));
    Folder::with((0..count).map(module).chain([("base.py".into(), "def f(): ...\n".into())]))
}

fn hits_and_misses(reader: &mut Reader) -> (usize, usize) {
    let status = reader.status();
    (status.cache_hits, status.cache_misses)
}

#[test]
fn mapped_facts_are_those_that_were_stored() {
    for (path, text) in FIXTURES.iter().flat_map(|fixture| cases(fixture)).flat_map(|case| case.files) {
        let Some(dialect) = path.rsplit('.').next().and_then(patchbay_facts::Dialect::from_extension) else {
            continue;
        };
        let facts = patchbay_facts::extract(dialect, &text);
        let mut bytes = Vec::new();
        facts.write_to(&mut bytes);
        let range = 0..bytes.len();
        let stored = patchbay_facts::Facts::stored_at(&(std::sync::Arc::new(bytes) as _), range).unwrap();
        assert_eq!(format!("{stored:?}"), format!("{facts:?}"), "{path}");
    }
}

#[test]
fn a_store_that_is_damaged_in_any_way_changes_no_answer_and_is_rebuilt() {
    let folder = modules(4);
    folder.write("page.html", "{{ f }}");
    let mut random = Rng::with_seed(14);
    let expected = answers(&mut folder.open_without_store(), &mut random);
    let_stamps_settle();
    for round in 0..150 {
        drop(folder.indexed());
        for path in stored_files(&folder, "").into_iter().filter(|_| random.bool()).collect::<Vec<_>>() {
            let mut bytes = fs::read(&path).unwrap();
            let at = random.usize(..bytes.len().max(1));
            match random.u8(..4) {
                0 => bytes.truncate(at),
                1 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << random.u8(..8)),
                2 => bytes.iter_mut().skip(at).for_each(|byte| *byte = 0),
                _ => {
                    fs::remove_file(path).unwrap();
                    continue;
                }
            }
            fs::write(path, bytes).unwrap();
        }
        let mut reader = folder.open();
        if random.bool() {
            reader.workspace().index();
        }
        assert_eq!(answers(&mut reader, &mut random), expected, "round {round}");
        reader.workspace().index();
        drop(reader);
        assert_eq!(hits_and_misses(&mut folder.open()), (5, 0), "round {round}");
    }
}

#[test]
fn damage_to_what_is_already_mapped_changes_no_answer() {
    use std::io::{Seek, SeekFrom, Write};
    let folder = modules(4);
    folder.write("page.html", "{{ f }}");
    let mut random = Rng::with_seed(14);
    let expected = answers(&mut folder.open_without_store(), &mut random);
    for round in 0..20 {
        let mut reader = folder.indexed();
        // Locating symbols maps their files, and works out no uses that the reader could remember.
        ask(&mut reader, |query| {
            query.search(None, &Default::default()).iter().for_each(|&def| drop(query.symbol(def)))
        });
        let_stamps_settle();
        for path in stored_files(&folder, [".pack", ".listing"][round % 2]) {
            let mut file = fs::File::options().write(true).open(path).unwrap();
            let length = file.metadata().unwrap().len();
            let start = file.seek(SeekFrom::Start(random.u64(..length))).unwrap();
            file.write_all(&vec![0; (length - start) as usize]).unwrap();
        }
        assert_eq!(answers(&mut reader, &mut random), expected, "round {round}");
    }
}

#[test]
fn without_a_store_the_index_is_kept_in_memory() {
    let folder = modules(2);
    let mut reader = folder.open_without_store();
    reader.workspace().index();
    assert_eq!(uses(&mut reader, "f").len(), 4);
    assert_eq!(reader.workspace().cache_stats().entries, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_warm_start_opens_no_source_file() {
    use inotify::{EventMask, Inotify, WatchMask};
    let folder = modules(3);
    folder.write("notes.txt", "nothing of interest");
    let_stamps_settle();
    drop(folder.indexed());
    let mut inotify = Inotify::init().unwrap();
    inotify.watches().add(&folder.root, WatchMask::OPEN).unwrap();
    let mut opened = || {
        let events = inotify
            .read_events(&mut [0; 4096])
            .map(|all| all.filter(|it| !it.mask.contains(EventMask::ISDIR)).count());
        events.unwrap_or_default()
    };
    answers(&mut folder.open(), &mut Rng::with_seed(0));
    assert_eq!(opened(), 0);
    answers(&mut folder.open_without_store(), &mut Rng::with_seed(0));
    assert!(opened() >= 5);
}

#[test]
fn an_index_that_was_interrupted_keeps_its_progress() {
    let folder = modules(9);
    drop(folder.indexed());
    fs::remove_file(&stored_files(&folder, ".listing")[0]).unwrap();
    let entries = &stored_files(&folder, ".entries")[0];
    let bytes = fs::read(entries).unwrap();
    fs::write(entries, &bytes[..bytes.len() / 2 + 3]).unwrap();
    assert_eq!(hits_and_misses(&mut folder.open()), (5, 5));
}

#[test]
fn worktrees_write_one_store_at_once() {
    let folders: Vec<_> = (0..4).map(|index| modules(40 + index)).collect();
    let cache = folders[0].cache();
    let open = |folder: &Folder| Reader::new(Workspace::new(&folder.root, &cache));
    std::thread::scope(|scope| {
        // Each is indexed twice at once, as it is when a hub hands over.
        for folder in folders.iter().chain(&folders) {
            scope.spawn(|| open(folder).workspace().index());
        }
    });
    for (index, folder) in folders.iter().enumerate() {
        let mut reader = open(folder);
        assert_eq!(hits_and_misses(&mut reader), (41 + index, 0));
        assert_eq!(uses(&mut reader, "f").len(), 2 * (40 + index));
    }
}

#[test]
fn a_pack_that_is_little_used_is_left_and_then_removed() {
    let folder = modules(30);
    drop(folder.indexed());
    let first = stored_files(&folder, ".pack");
    (1..30).for_each(|index| fs::remove_file(folder.root.join(format!("m{index}.py"))).unwrap());
    let mut reader = folder.indexed();
    let long_ago = SystemTime::now() - Duration::from_secs(15 * 24 * 60 * 60);
    for path in stored_files(&folder, "") {
        fs::File::options().write(true).open(path).unwrap().set_modified(long_ago).unwrap();
    }
    reader.workspace().catch_up();
    assert!(!first[0].exists());
    assert_eq!(reader.workspace().cache_stats().entries, 2);
    assert_eq!(uses(&mut reader, "f").len(), 2);
    assert_eq!(hits_and_misses(&mut folder.open()), (2, 0));
}

#[test]
fn another_versions_store_is_not_read() {
    let folder = modules(2);
    drop(folder.indexed());
    let version = stored_files(&folder, ".pack")[0].parent().unwrap().to_owned();
    fs::rename(&version, version.with_file_name("0123456789abcdef")).unwrap();
    let mut reader = folder.indexed();
    assert_eq!(hits_and_misses(&mut reader), (0, 3));
    assert_eq!(reader.workspace().prune_cache(false).removed, 3);
}
