//! Differences among PostgreSQL 14 to 18. Those for shared memory are in `shmem.rs`.

pub use changed_in_16::{
    find_setting, has_new_storage, may_execute, may_use_schema, restriction, save_soft_error,
    update_row, zone_abbreviation,
};

#[cfg(feature = "pg14")]
pub use pgrx::pg_sys::EmitWarningsOnPlaceholders as reserve_setting_prefix;
#[cfg(not(feature = "pg14"))]
pub use pgrx::pg_sys::MarkGUCPrefixReserved as reserve_setting_prefix;
#[cfg(any(feature = "pg14", feature = "pg15"))]
pub use pgrx::pg_sys::expression_tree_mutator;
#[cfg(not(any(feature = "pg14", feature = "pg15")))]
pub use pgrx::pg_sys::expression_tree_mutator_impl as expression_tree_mutator;
#[cfg(any(feature = "pg14", feature = "pg15"))]
pub use pgrx::pg_sys::pgstat_fetch_stat_local_beentry as backend_status;
#[cfg(not(any(feature = "pg14", feature = "pg15")))]
pub use pgrx::pg_sys::pgstat_get_local_beentry_by_index as backend_status;

/// `GUC_ALLOW_IN_PARALLEL`. The headers of older minor releases lack it, and leave its bit unused.
pub const ALLOW_IN_PARALLEL: i32 = if cfg!(feature = "pg14") {
    0x20_0000
} else if cfg!(feature = "pg15") {
    0x40_0000
} else {
    0x8000
};

/// What `VACUUM` and `CREATE INDEX` set while they run a table's functions.
pub const MAINTENANCE_SETTINGS: &[(&std::ffi::CStr, &std::ffi::CStr)] =
    if pgrx::pg_sys::PG_MAJORVERSION_NUM >= 17 {
        &[(c"search_path", c"pg_catalog, pg_temp")]
    } else {
        &[]
    };

/// The timeline on which a server that is out of recovery writes WAL.
pub fn timeline() -> u32 {
    // SAFETY: both are settled by the time that a transaction can write.
    unsafe {
        #[cfg(feature = "pg14")]
        return pgrx::pg_sys::ThisTimeLineID;
        #[cfg(not(feature = "pg14"))]
        return pgrx::pg_sys::GetWALInsertionTimeLine();
    }
}

/// Returns the `wait_event_info` for a wait of this name. Before 17, all are called `Extension`.
pub fn wait_event(_name: &std::ffi::CStr) -> u32 {
    #[cfg(any(feature = "pg17", feature = "pg18"))]
    // SAFETY: the name is a C string.
    return unsafe { pgrx::pg_sys::WaitEventExtensionNew(_name.as_ptr()) };
    #[cfg(not(any(feature = "pg17", feature = "pg18")))]
    return pgrx::pg_sys::PG_WAIT_EXTENSION;
}

pub fn is_descending(key: &pgrx::pg_sys::PathKey) -> bool {
    #[cfg(feature = "pg18")]
    return key.pk_cmptype == pgrx::pg_sys::CompareType::COMPARE_GT;
    #[cfg(not(feature = "pg18"))]
    return key.pk_strategy == pgrx::pg_sys::BTGreaterStrategyNumber as i32;
}

/// Returns the grouping expressions of an `RTE_GROUP` entry, or null. Only 18 has such entries.
pub fn grouping_expressions(_entry: &pgrx::pg_sys::RangeTblEntry) -> *mut pgrx::pg_sys::List {
    #[cfg(feature = "pg18")]
    return _entry.groupexprs;
    #[cfg(not(feature = "pg18"))]
    return std::ptr::null_mut();
}

/// Whether a command is a `DELETE`, an `UPDATE` or, from 15 on, a `MERGE`.
#[inline]
pub fn changes_rows(command: pgrx::pg_sys::CmdType::Type) -> bool {
    use pgrx::pg_sys::CmdType::{CMD_DELETE, CMD_UPDATE};
    command == CMD_DELETE || command == CMD_UPDATE || is_merge(command)
}

#[inline]
pub fn is_merge(_command: pgrx::pg_sys::CmdType::Type) -> bool {
    #[cfg(feature = "pg14")]
    return false;
    #[cfg(not(feature = "pg14"))]
    return _command == pgrx::pg_sys::CmdType::CMD_MERGE;
}

/// Returns the qual of each `WHEN` clause of a `MERGE`, or null for a clause that has none.
///
/// # Safety
/// `query` is valid.
pub unsafe fn merge_conditions(_query: &pgrx::pg_sys::Query) -> Vec<*mut pgrx::pg_sys::Node> {
    #[cfg(feature = "pg14")]
    return Vec::new();
    #[cfg(not(feature = "pg14"))]
    // SAFETY: the caller's promise.
    unsafe {
        let actions = pgrx::PgList::<pgrx::pg_sys::MergeAction>::from_pg(_query.mergeActionList);
        actions.iter_ptr().map(|it| (*it).qual).collect()
    }
}

/// # Safety
/// `node` is a `String`.
pub unsafe fn string_value(node: *mut pgrx::pg_sys::Node) -> *mut std::ffi::c_char {
    // SAFETY: the caller's promise.
    unsafe {
        #[cfg(feature = "pg14")]
        return (*node.cast::<pgrx::pg_sys::Value>()).val.str_;
        #[cfg(not(feature = "pg14"))]
        return (*node.cast::<pgrx::pg_sys::String>()).sval;
    }
}

/// # Safety
/// As for `index_beginscan`.
pub unsafe fn begin_index_scan(
    table: pgrx::pg_sys::Relation,
    index: pgrx::pg_sys::Relation,
    snapshot: pgrx::pg_sys::Snapshot,
    keys: i32,
) -> pgrx::pg_sys::IndexScanDesc {
    // SAFETY: the caller's promise.
    unsafe {
        #[cfg(feature = "pg18")]
        return pgrx::pg_sys::index_beginscan(
            table,
            index,
            snapshot,
            std::ptr::null_mut(),
            keys,
            0,
        );
        #[cfg(not(feature = "pg18"))]
        return pgrx::pg_sys::index_beginscan(table, index, snapshot, keys, 0);
    }
}

#[cfg(not(any(feature = "pg14", feature = "pg15")))]
mod changed_in_16 {
    use std::ffi::{CStr, c_char, c_int};

    use pgrx::pg_sys::{self, Oid};

    use crate::pg::error::Error;
    use crate::pg::error::raw::{errcode, errdetail, errhint, errmsg};
    use crate::pg::text;

    /// Returns the GUC record of a setting or of its placeholder, or null if there is neither.
    pub fn find_setting(name: &CStr) -> *mut pg_sys::config_generic {
        // SAFETY: `name` is a C string.
        unsafe { pg_sys::find_option(name.as_ptr(), false, true, pg_sys::WARNING as c_int) }
    }

    pub fn may_execute(function: Oid) -> bool {
        // SAFETY: a catalog look-up, inside a transaction.
        unsafe {
            let mode = pg_sys::ACL_EXECUTE.into();
            pg_sys::object_aclcheck(
                pg_sys::ProcedureRelationId,
                function,
                pg_sys::GetUserId(),
                mode,
            ) == pg_sys::AclResult::ACLCHECK_OK
        }
    }

    pub fn may_use_schema(schema: Oid) -> bool {
        let (catalog, mode) = (pg_sys::NamespaceRelationId, pg_sys::ACL_USAGE.into());
        // SAFETY: a catalog look-up, inside a transaction.
        let result = unsafe { pg_sys::object_aclcheck(catalog, schema, pg_sys::GetUserId(), mode) };
        result == pg_sys::AclResult::ACLCHECK_OK
    }

    /// Whether this transaction has replaced the relation's file, so that a rollback would bring
    /// back the old one.
    pub fn has_new_storage(relation: &pg_sys::RelationData) -> bool {
        relation.rd_firstRelfilelocatorSubid != 0
    }

    /// Replaces the row at `old` with `new`, and inserts its index entries. It fires no triggers
    /// and checks no constraints.
    ///
    /// # Safety
    /// The row is locked, `new` and `slot` have its row type, and `target`'s indexes are open.
    pub unsafe fn update_row(
        target: *mut pg_sys::ResultRelInfo,
        state: *mut pg_sys::EState,
        old: pg_sys::ItemPointer,
        new: pg_sys::HeapTuple,
        slot: *mut pg_sys::TupleTableSlot,
    ) {
        use pg_sys::TU_UpdateIndexes::{TU_None, TU_Summarizing};

        let (mut indexes, nil) = (TU_None, std::ptr::null_mut());
        // SAFETY: the caller's promise.
        unsafe {
            pg_sys::simple_heap_update((*target).ri_RelationDesc, old, new, &mut indexes);
            if indexes != TU_None {
                pg_sys::ExecStoreHeapTuple(new, slot, false);
                let is_summary = indexes == TU_Summarizing;
                pg_sys::ExecInsertIndexTuples(
                    target, slot, state, false, false, &mut false, nil, is_summary,
                );
            }
        }
    }

    /// Like `make_simple_restrictinfo`, but with the given `security_level`.
    ///
    /// # Safety
    /// `root` is the running planner's, and `clause` is a qual of its query that is not an `AND`.
    pub unsafe fn restriction(
        root: *mut pg_sys::PlannerInfo,
        clause: *mut pg_sys::Expr,
        level: pg_sys::Index,
    ) -> *mut pg_sys::RestrictInfo {
        let none = std::ptr::null_mut();
        // SAFETY: the caller's promise.
        unsafe {
            pg_sys::make_restrictinfo(
                root, clause, true, false, false, false, level, none, none, none,
            )
        }
    }

    /// Looks up a time zone abbreviation. Returns its type (such as `TZ` or `DYNTZ`), and its
    /// offset in seconds ahead of UTC if that is fixed.
    ///
    /// # Safety
    /// `name` is a C string in lower case.
    pub unsafe fn zone_abbreviation(name: *mut c_char) -> (u32, c_int) {
        let (mut kind, mut offset_s, mut zone) = (0, 0, std::ptr::null_mut());
        // SAFETY: the caller's promise. The call fails only for a `DYNTZ`, and sets `kind` first.
        unsafe {
            pg_sys::DecodeTimezoneAbbrev(
                0,
                name,
                &mut kind,
                &mut offset_s,
                &mut zone,
                &mut Default::default(),
            );
        }
        (kind as u32, offset_s)
    }

    /// Saves `error` as a soft error and returns true, if `context` is an `ErrorSaveContext`.
    ///
    /// # Safety
    /// `context` is null or a `Node`.
    pub unsafe fn save_soft_error(context: *mut pg_sys::Node, error: &Error) -> bool {
        let message = text::encode(&error.message);
        let [detail, hint] =
            [&error.detail, &error.hint].map(|part| part.as_deref().map(text::encode));
        // SAFETY: the caller's promise. The rest is what the errsave() macro expands to,
        // in a closure that owns nothing.
        unsafe {
            if !pgrx::is_a(context, pg_sys::NodeTag::T_ErrorSaveContext) {
                return false;
            }
            if pg_sys::errsave_start(context, std::ptr::null()) {
                pg_sys::ffi::pg_guard_ffi_boundary(|| {
                    errcode(error.code as c_int);
                    errmsg(c"%s".as_ptr(), message.as_ptr());
                    if let Some(detail) = &detail {
                        errdetail(c"%s".as_ptr(), detail.as_ptr());
                    }
                    if let Some(hint) = &hint {
                        errhint(c"%s".as_ptr(), hint.as_ptr());
                    }
                });
                pg_sys::errsave_finish(
                    context,
                    c"version.rs".as_ptr(),
                    line!() as c_int,
                    c"sequencer".as_ptr(),
                );
            }
        }
        true
    }
}

#[cfg(any(feature = "pg14", feature = "pg15"))]
mod changed_in_16 {
    use std::ffi::{CStr, c_char, c_int};

    use pgrx::pg_sys::{self, Oid};

    use crate::pg::error::Error;

    pub fn find_setting(name: &CStr) -> *mut pg_sys::config_generic {
        // SAFETY: the array has that many records, and each has a name.
        unsafe {
            let settings = std::slice::from_raw_parts(
                pg_sys::get_guc_variables(),
                pg_sys::GetNumConfigOptions() as usize,
            );
            let is_wanted = |setting: &*mut pg_sys::config_generic| {
                CStr::from_ptr((**setting).name).to_bytes().eq_ignore_ascii_case(name.to_bytes())
            };
            settings.iter().copied().find(is_wanted).unwrap_or_default()
        }
    }

    pub fn may_execute(function: Oid) -> bool {
        // SAFETY: a catalog look-up, inside a transaction.
        unsafe {
            pg_sys::pg_proc_aclcheck(function, pg_sys::GetUserId(), pg_sys::ACL_EXECUTE)
                == pg_sys::AclResult::ACLCHECK_OK
        }
    }

    pub fn may_use_schema(schema: Oid) -> bool {
        // SAFETY: a catalog look-up, inside a transaction.
        let result = unsafe {
            pg_sys::pg_namespace_aclcheck(schema, pg_sys::GetUserId(), pg_sys::ACL_USAGE)
        };
        result == pg_sys::AclResult::ACLCHECK_OK
    }

    pub fn has_new_storage(relation: &pg_sys::RelationData) -> bool {
        relation.rd_firstRelfilenodeSubid != 0
    }

    /// # Safety
    /// As for the function of this name for PostgreSQL 16 and later, above.
    pub unsafe fn update_row(
        target: *mut pg_sys::ResultRelInfo,
        state: *mut pg_sys::EState,
        old: pg_sys::ItemPointer,
        new: pg_sys::HeapTuple,
        slot: *mut pg_sys::TupleTableSlot,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            pg_sys::simple_heap_update((*target).ri_RelationDesc, old, new);
            if u32::from((*(*new).t_data).t_infomask2) & pg_sys::HEAP_ONLY_TUPLE == 0 {
                pg_sys::ExecStoreHeapTuple(new, slot, false);
                pg_sys::ExecInsertIndexTuples(
                    target,
                    slot,
                    state,
                    false,
                    false,
                    &mut false,
                    std::ptr::null_mut(),
                );
            }
        }
    }

    /// # Safety
    /// As for the function of this name for PostgreSQL 16 and later, above.
    pub unsafe fn restriction(
        root: *mut pg_sys::PlannerInfo,
        clause: *mut pg_sys::Expr,
        level: pg_sys::Index,
    ) -> *mut pg_sys::RestrictInfo {
        let none = std::ptr::null_mut();
        // SAFETY: the caller's promise.
        unsafe {
            pg_sys::make_restrictinfo(root, clause, true, false, false, level, none, none, none)
        }
    }

    /// # Safety
    /// As for the function of this name for PostgreSQL 16 and later, above.
    pub unsafe fn zone_abbreviation(name: *mut c_char) -> (u32, c_int) {
        let (mut offset_s, mut zone) = (0, std::ptr::null_mut());
        // SAFETY: the caller's promise.
        let kind = unsafe { pg_sys::DecodeTimezoneAbbrev(0, name, &mut offset_s, &mut zone) };
        (kind as u32, offset_s)
    }

    /// # Safety
    /// As for the function of this name for PostgreSQL 16 and later, above.
    pub unsafe fn save_soft_error(_context: *mut pg_sys::Node, _error: &Error) -> bool {
        false
    }
}
