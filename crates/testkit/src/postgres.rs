//! A temporary PostgreSQL cluster. It stops when the process that started it exits, even by a crash.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::port::free_port;
use crate::supervisor::Supervisor;

/// PostgreSQL will not run as root.
pub(crate) const NOBODY: u32 = 65_534;

const SCRIPT: &str = r#"
    programs=$1 folder=$2 options=$3
    control() { "$programs/pg_ctl" -D "$folder/data" -w "$@" >/dev/null; }
    trap 'control -m immediate stop; rm -rf "$folder"' EXIT
    trap 'exit 1' INT TERM
    "$programs/initdb" -D "$folder/data" -U belfry -A trust -E UTF8 --locale=C --no-sync >/dev/null || exit
    while read -r order; do
        case $order in
        start) control -l "$folder/log" -o "$options" start </dev/null || { cat "$folder/log" >&2; exit 1; } ;;
        fast | immediate) control -m "$order" stop 2>/dev/null ;;
        fill)
            first=$(head -n 1 "$folder/data/postmaster.pid")
            prlimit --pid "$first" --fsize=0: || exit
            for child in $(cat "/proc/$first/task/$first/children"); do prlimit --pid "$child" --fsize=0: 2>/dev/null; done
            ;;
        esac
        echo done
    done"#;

pub struct Postgres {
    supervisor: Supervisor,
    folder: PathBuf,
    port: u16,
}

impl Postgres {
    /// `durable` turns fsync on. For the data, that matters only if the machine crashes.
    pub fn start(durable: bool) -> Self {
        Self::start_with(&format!("-c fsync={durable}"), |_| {})
    }

    /// Starts a cluster that runs until the parent process (nextest) exits. Returns its port.
    pub(crate) fn start_for_parent() -> u16 {
        // It comes to hold a database for each test, and autovacuum would visit every one each minute.
        let settings = "-c fsync=off -c autovacuum=off -c full_page_writes=off";
        let Self { supervisor, port, .. } =
            Self::start_with(settings, |supervisor| _ = supervisor.process_group(0).stderr(Stdio::null()));
        supervisor.hand_over(std::os::unix::process::parent_id());
        port
    }

    fn start_with(settings: &str, prepare: impl FnOnce(&mut Command)) -> Self {
        let folder = tempfile::Builder::new().prefix("belfry-postgres-").tempdir().expect("a temporary folder").keep();
        let port = free_port();
        let options = format!(
            "-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=400 \
             -c shared_buffers=256MB -c max_wal_size=4GB {settings}"
        );
        let mut supervisor = Command::new("sh");
        supervisor.args(["-c", SCRIPT, "sh"]).arg(programs()).arg(&folder).arg(options).current_dir("/");
        if folder.metadata().expect("the folder was just made").uid() == 0 {
            std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).expect("root may give a folder away");
            supervisor.uid(NOBODY).gid(NOBODY);
        }
        prepare(&mut supervisor);
        let supervisor = Supervisor::start(&mut supervisor);
        let mut cluster = Self { supervisor, folder, port };
        cluster.come_up();
        cluster
    }

    /// If `wanted`, starts a cluster, and returns it with the URL of an empty database.
    pub async fn if_wanted(wanted: bool, durable: bool) -> (Option<Self>, Option<String>) {
        let Some(cluster) = wanted.then(|| Self::start(durable)) else { return (None, None) };
        let url = cluster.create_database().await;
        (Some(cluster), Some(url))
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn shut_down(&mut self) {
        self.supervisor.order("fast");
    }

    /// Stops the server without a checkpoint, so that it must recover at the next start.
    pub fn crash(&mut self) {
        self.supervisor.order("immediate");
    }

    /// Makes every file write fail until a restart. PostgreSQL treats this file size limit as a full disk.
    pub fn fill_disk(&mut self) {
        self.supervisor.order("fill");
    }

    pub fn come_up(&mut self) {
        self.supervisor.order("start");
    }

    pub async fn create_database(&self) -> String {
        create_database(self.port, "").await
    }

    /// Writes the tables out to their files. Until then the newest rows are only in the write-ahead log.
    pub async fn checkpoint(&self) {
        execute(self.port, "CHECKPOINT".to_owned()).await;
    }

    /// The folder that contains all the cluster's files.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

/// `options` are appended to `CREATE DATABASE`. Returns the database's URL.
pub(crate) async fn create_database(port: u16, options: &str) -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    let name = format!("belfry_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
    execute(port, format!("CREATE DATABASE {name} {options}")).await;
    url(port, &name)
}

pub(crate) async fn execute(port: u16, command: String) {
    let mut connection = PgConnection::connect(&url(port, "postgres")).await.expect("PostgreSQL answers");
    sqlx::raw_sql(AssertSqlSafe(command)).execute(&mut connection).await.expect("PostgreSQL runs it");
}

pub(crate) fn url(port: u16, database: &str) -> String {
    format!("postgres://belfry@127.0.0.1:{port}/{database}")
}

/// Writes an SQL dump, without the `\restrict` lines that older versions of `psql` cannot read.
pub fn dump(url: &str, file: &Path) {
    let dumped = run("pg_dump", &["--no-owner", "--no-privileges", url]);
    let lines = dumped
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("\\restrict") && !line.starts_with("\\unrestrict"));
    std::fs::write(file, String::from_iter(lines)).expect("the dump can be written");
}

pub fn load(url: &str, file: &Path) {
    run("psql", &["--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--file", &file.to_string_lossy(), url]);
}

fn run(program: &str, arguments: &[&str]) -> String {
    let ended = Command::new(program).args(arguments).output().unwrap_or_else(|error| panic!("{program}: {error}"));
    assert!(ended.status.success(), "{program}: {}", String::from_utf8_lossy(&ended.stderr));
    String::from_utf8(ended.stdout).expect("it prints text")
}

fn programs() -> PathBuf {
    let on_path = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    let configured = Command::new("pg_config").arg("--bindir").output().ok();
    let configured = configured.map(|output| PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()));
    let debian = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin"));
    let found = on_path.into_iter().chain(configured).chain(debian).find(|folder| folder.join("initdb").exists());
    found.expect("PostgreSQL's initdb is needed: `make test` installs it")
}
