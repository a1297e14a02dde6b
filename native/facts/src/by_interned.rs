//! A file's nodes or definitions, grouped by their names.

use crate::InternedName;
use crate::held::Table;

#[derive(Debug, Default)]
pub(crate) struct ByName<Id: Clone + 'static> {
    pub ids: Table<Id>,
    /// Where each name's group ends in `ids`.
    pub ends: Table<u32>,
}

impl<Id: Copy + Default> ByName<Id> {
    /// A counting sort, which keeps the order within a group.
    pub fn new(name_count: usize, items: &[(InternedName, Id)]) -> Self {
        let mut next = vec![0; name_count];
        items.iter().for_each(|(name, _)| next[name.0 as usize] += 1);
        let mut total = 0;
        for count in &mut next {
            total += std::mem::replace(count, total);
        }
        let mut ids = vec![Id::default(); items.len()];
        for &(name, id) in items {
            ids[next[name.0 as usize] as usize] = id;
            next[name.0 as usize] += 1;
        }
        Self { ids: ids.into(), ends: next.into() }
    }

    pub fn of(&self, name: InternedName) -> &[Id] {
        let index = name.0 as usize;
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.ids[start as usize..self.ends[index] as usize]
    }
}
