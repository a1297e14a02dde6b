//! Facts as bytes that are used where they are mapped. Only the few small tables are decoded.

use std::ops::Range;

use zerocopy::IntoBytes;

use crate::by_interned::ByName;
use crate::held::Mapping;
use crate::layout::Fields;
use crate::{Expr, Facts, Flow, Node, Test, sections};

impl Facts {
    /// `out` must end at a multiple of [`sections::ALIGNMENT`], and does so afterwards.
    pub fn write_to(&self, out: &mut Vec<u8>) {
        let small = (
            self.stars.clone(),
            self.errors.clone(),
            self.package,
            self.namespaces.clone(),
            self.public_names.clone(),
            self.shorthands.clone(),
            self.scope_changes.clone(),
        );
        sections::write(out, &bitcode::encode(&small));
        write_rows(out, &self.nodes, write_node);
        write_rows(out, &self.flows, write_flow);
        for table in [
            self.defs.as_bytes(),
            self.scopes.as_bytes(),
            self.lists.as_bytes(),
            self.strings.as_bytes(),
            self.string_ends.as_bytes(),
            self.names.as_bytes(),
            self.sorted_names.as_bytes(),
            self.defs_by_scope.as_bytes(),
            self.name_filter.as_bytes(),
            self.nodes_by_name.ids.as_bytes(),
            self.nodes_by_name.ends.as_bytes(),
            self.defs_by_name.ids.as_bytes(),
            self.defs_by_name.ends.as_bytes(),
            self.defs_by_value.as_bytes(),
            self.passages.as_bytes(),
        ] {
            sections::write(out, table);
        }
    }

    /// The facts that [`Self::write_to`] of this version has put at `range`. The caller must have checked that
    /// the bytes are unchanged, since the ids in them are not checked here.
    pub fn stored_at(mapping: &Mapping, range: Range<usize>) -> Option<Self> {
        let mut reader = sections::Reader::new(mapping, range);
        let (stars, errors, package, namespaces, public_names, shorthands, scope_changes) =
            bitcode::decode(reader.bytes()?).ok()?;
        Some(Self {
            stars,
            errors,
            package,
            namespaces,
            public_names,
            shorthands,
            scope_changes,
            nodes: reader.table()?,
            flows: reader.table()?,
            defs: reader.table()?,
            scopes: reader.table()?,
            lists: reader.table()?,
            strings: reader.text()?,
            string_ends: reader.table()?,
            names: reader.table()?,
            sorted_names: reader.table()?,
            defs_by_scope: reader.table()?,
            name_filter: reader.table()?,
            nodes_by_name: ByName { ids: reader.table()?, ends: reader.table()? },
            defs_by_name: ByName { ids: reader.table()?, ends: reader.table()? },
            defs_by_value: reader.table()?,
            passages: reader.table()?,
        })
    }
}

fn write_rows<Row>(out: &mut Vec<u8>, rows: &[Row], write: impl Fn(&Row, Fields)) {
    let section = sections::reserve(out, size_of_val(rows));
    for (row, bytes) in rows.iter().zip(section.chunks_exact_mut(size_of::<Row>())) {
        write(row, Fields::of(bytes));
    }
}

fn write_node(&Node { expr, pos, up }: &Node, mut fields: Fields) {
    expr.write_to(fields.room_for::<Expr>());
    fields.put(pos);
    fields.put(up);
}

fn write_flow(&Flow { name, subject, test, start, certain_until, until }: &Flow, mut fields: Fields) {
    fields.put(name);
    fields.put(subject);
    test.write_to(fields.room_for::<Test>());
    fields.put([start, certain_until, until]);
}
