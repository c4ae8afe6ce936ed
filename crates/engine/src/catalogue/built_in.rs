use domain::access::Actor;
use domain::template::VersionStatus;

use crate::{Engine, Result};

impl Engine {
    /// Never touches a template or a scenario that is already there: operators may have changed it.
    pub(crate) async fn install_built_ins(&self) -> Result<()> {
        let (built_ins, now) = (render::built_in(), self.now());
        transact!(self, |tx| {
            store::catalogue::revise(tx).await?;
            let scenarios = store::scenarios::in_force(tx).await?;
            for render::BuiltIn { code, template, scenario } in &built_ins {
                if store::templates::add(tx, code).await? {
                    store::templates::add_version(tx, code, template, VersionStatus::Live, Actor::Belfry, now).await?;
                }
                if !scenarios.iter().any(|row| row.code == *code) {
                    store::scenarios::revise(tx, code, scenario, Actor::Belfry, now).await?;
                }
            }
            Ok(())
        })
    }
}
