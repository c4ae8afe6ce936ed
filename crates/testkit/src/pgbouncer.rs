//! A temporary PgBouncer with its default settings, in front of a database.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use tempfile::TempDir;

use crate::port::free_port;
use crate::postgres::NOBODY;
use crate::supervisor::Supervisor;

const SCRIPT: &str = r#"
    read -r order
    PATH=$PATH:/usr/sbin pgbouncer settings.ini >log 2>&1 </dev/null & server=$!
    trap 'kill $server' EXIT
    until grep -qs 'process up' log; do kill -0 $server || { cat log >&2; exit 1; }; sleep 0.05; done
    echo done
    read -r order"#;

pub struct PgBouncer {
    _supervisor: Supervisor,
    _folder: TempDir,
    pub url: String,
}

impl PgBouncer {
    pub fn start(database_url: &str, pool_mode: &str) -> Self {
        let (_, place) = database_url.rsplit_once(':').expect("it has a port");
        let ((server_port, database), port) = (place.split_once('/').expect("it names a database"), free_port());
        let folder = TempDir::new().expect("a temporary folder");
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={server_port} user=belfry\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = {pool_mode}\n"
        );
        std::fs::write(folder.path().join("settings.ini"), settings).expect("the folder can be written");
        let mut supervisor = Command::new("sh");
        supervisor.args(["-c", SCRIPT]).current_dir(folder.path());
        // PgBouncer does not run as root.
        if folder.path().metadata().expect("the folder was just made").uid() == 0 {
            std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o777)).expect("root may share a folder");
            supervisor.uid(NOBODY).gid(NOBODY);
        }
        let mut supervisor = Supervisor::start(&mut supervisor);
        supervisor.order("start");
        Self { _supervisor: supervisor, _folder: folder, url: format!("postgres://belfry@127.0.0.1:{port}/{database}") }
    }
}
