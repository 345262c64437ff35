//! Facts about this server and this backend: host, port, start time, processes and database.

use std::cell::OnceCell;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::{fs, io};

use pgrx::pg_sys::{self, Oid};

use super::datum::Timestamp;
use super::error::{Code, Error};
use super::{BackendLocal, clock, version};

/// Returns the host's name. CloudNativePG runs a new server's first SQL in a job, such as
/// `orders-1-initdb`, which counts as the host that it prepares.
pub fn host_name() -> Vec<u8> {
    // POSIX allows 255 bytes.
    let mut name = [0; 256];
    // SAFETY: the length is the buffer's.
    if unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) } != 0 {
        let message = format!("could not get the host name: {}", io::Error::last_os_error());
        Error::new(Code::ERRCODE_SYSTEM_ERROR, message).raise();
    }
    let name = CStr::from_bytes_until_nul(&name).map_or(&name[..], CStr::to_bytes);
    [b"-initdb", b"-import"].iter().find_map(|job| name.strip_suffix(*job)).unwrap_or(name).to_vec()
}

pub fn port() -> u16 {
    // SAFETY: the variable is set once, as the server starts.
    unsafe { pg_sys::PostPortNumber as u16 }
}

/// Returns the path with symlinks resolved, so that it is the same however the server was started.
pub fn data_directory() -> Vec<u8> {
    // SAFETY: `DataDir` is a C string that is set once, as the server starts.
    let given = OsStr::from_bytes(unsafe { CStr::from_ptr(pg_sys::DataDir) }.to_bytes());
    fs::canonicalize(given).unwrap_or_else(|_| given.into()).into_os_string().into_vec()
}

/// Returns the earliest known clock reading since the server last started or crashed, in Unix
/// milliseconds: the start time of its oldest process in `pg_stat_activity`. The postmaster's start
/// time would be wrong after a crash, which restarts every process but the postmaster.
pub fn last_start_ms() -> i64 {
    static STARTED_MS: BackendLocal<OnceCell<i64>> = BackendLocal(OnceCell::new());

    *STARTED_MS.get_or_init(|| {
        // SAFETY: the entries are numbered from 1, and last until the activity snapshot is cleared.
        unsafe {
            let starts_ms = (1..=pg_sys::pgstat_fetch_stat_numbackends())
                .filter_map(|index| version::backend_status(index).as_ref())
                .map(|it| Timestamp(it.backendStatus.st_proc_start_timestamp).ms());
            let earliest_ms = starts_ms.fold(clock::now_ms(), i64::min);
            pg_sys::pgstat_clear_backend_activity_snapshot();
            earliest_ms
        }
    })
}

pub fn is_standby() -> bool {
    // SAFETY: this call has no preconditions in a backend.
    unsafe { pg_sys::RecoveryInProgress() }
}

pub fn is_parallel_worker() -> bool {
    // SAFETY: the variable is set once, as a worker starts.
    unsafe { pg_sys::ParallelWorkerNumber >= 0 }
}

/// How many processes the server has room for.
pub fn process_count() -> usize {
    // SAFETY: the variable is set once, as the server starts.
    unsafe { (*pg_sys::ProcGlobal).allProcCount as usize }
}

/// Returns this backend's index in `allProcs`, which is below [`process_count`]. No other process
/// gets that index until this one's last transaction has ended.
pub fn process_number() -> usize {
    // SAFETY: a backend's `PGPROC` is in `allProcs`.
    unsafe { pg_sys::MyProc.offset_from_unsigned((*pg_sys::ProcGlobal).allProcs) }
}

/// Returns the PID of the process with that [`process_number`].
pub fn pid_of(process_number: usize) -> i32 {
    assert!(process_number < process_count());
    // SAFETY: the array has that element, and its PID is written atomically.
    unsafe {
        (&raw const (*(*pg_sys::ProcGlobal).allProcs.add(process_number)).pid).read_volatile()
    }
}

pub fn database() -> Oid {
    // SAFETY: the variable is set once, as the backend starts.
    unsafe { pg_sys::MyDatabaseId }
}

pub fn database_name() -> String {
    // SAFETY: a catalog look-up, inside a transaction. A database in use cannot be dropped.
    unsafe { super::text::from_c(pg_sys::get_database_name(database())) }
}

/// Raises an error if a recursion has gone too deep.
pub fn check_stack() {
    // SAFETY: this call has no preconditions in a backend.
    unsafe { pg_sys::check_stack_depth() }
}
