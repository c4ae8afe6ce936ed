use domain::Actor;
use domain::template::VersionStatus;

use crate::{Engine, Result};

impl Engine {
    /// Never changes an existing template or scenario, because operators may have edited it.
    #[crate::boxed]
    pub(crate) async fn install_built_ins(&self) -> Result<()> {
        let (built_ins, notices, now) = (render::built_in(), render::built_in_notices(), self.now());
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            store::organisations::date_default(tx, now).await?;
            let templates = built_ins.iter().map(|built_in| (&built_in.code, &built_in.template));
            for (code, template) in
                templates.chain(notices.iter().map(|(code, template)| (code, template))).collect::<Vec<_>>()
            {
                if store::templates::add(tx, code).await? {
                    store::templates::add_version(tx, code, template, VersionStatus::Live, Actor::Belfry, now).await?;
                }
            }
            let scenarios = store::scenarios::in_force(tx).await?;
            for render::BuiltIn { code, scenario, .. } in &built_ins {
                if !scenarios.iter().any(|row| row.code == *code) {
                    store::scenarios::revise(tx, code, scenario, Actor::Belfry, now).await?;
                }
            }
            Ok(())
        })
    }
}
