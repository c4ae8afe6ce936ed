//! Injects failures. Each failure is removed before the next, except that a skewed clock stays skewed.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use domain::Time;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use testkit::smtp::Stage;
use testkit::stand_in::Stall;

use super::cluster::Cluster;
use super::vendors::Vendors;
use super::{LEASE, Plan, now, pause};
use crate::until;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    Leave,
    Freeze,
    FillDisk,
    RestartDatabase,
    CutLink,
    SilenceLink,
    SkewClock,
}

const ANYWHERE: [Fault; 4] = [Fault::Kill, Fault::Leave, Fault::Freeze, Fault::FillDisk];
const ON_POSTGRES: [Fault; 4] = [Fault::RestartDatabase, Fault::CutLink, Fault::SilenceLink, Fault::SkewClock];

#[derive(Clone, Copy, Debug)]
enum VendorFault {
    Stall,
    Drop,
    Throttle,
    Down,
}

#[derive(Clone, Default)]
pub struct FailureLog {
    pub faults: Vec<String>,
    pub freezes: Vec<Range<Time>>,
}

pub async fn inject(cluster: &mut Cluster, vendors: &Vendors, plan: Plan, random: &mut StdRng) -> Result<FailureLog> {
    let mut faults = [&ANYWHERE[..], if plan.on_postgres { &ON_POSTGRES } else { &[] }].concat();
    let mut vendor_faults = [VendorFault::Stall, VendorFault::Drop, VendorFault::Throttle, VendorFault::Down];
    faults.shuffle(random);
    vendor_faults.shuffle(random);
    let mut failure_log = FailureLog::default();
    for (round, fault) in faults.into_iter().cycle().take(plan.rounds).enumerate() {
        pause(random.random_range(1_000..2_000)).await;
        if round % 2 == 1 {
            let fault = vendor_faults[round / 2 % vendor_faults.len()];
            failure_log.faults.push(format!("Vendor{fault:?}"));
            fault.begin(vendors).await;
        }
        pause(random.random_range(0..1_000)).await;
        failure_log.faults.push(format!("{fault:?}"));
        let passed = fault.inject_and_restore(cluster, vendors, random, &mut failure_log).await;
        passed.with_context(|| format!("in the last of {:?}", failure_log.faults))?;
        vendors.clear_failures();
        for index in 0..cluster.members.len() {
            cluster.members[index].node.ensure_running()?;
            let api = cluster.api(index);
            until("a node to recover by itself", async || Ok(api.is_ready().await?.then_some(()))).await?;
        }
    }
    pause(2_000).await;
    Ok(failure_log)
}

impl VendorFault {
    /// The second mail provider keeps working. Stalls begin after acceptance, so arrival times stay accurate.
    async fn begin(self, Vendors { mail: [mail, _], wechat, sms, north_mail, push, gateway }: &Vendors) {
        match self {
            Self::Stall => {
                mail.stall_at(Stage::Message);
                wechat.stall(Stall::AfterTaking);
                sms.stall(Stall::AfterTaking);
                push.stall(Stall::AfterTaking);
                gateway.stall(Stall::AfterTaking);
            }
            Self::Drop => {
                mail.drop_after_taking(4);
                wechat.drop_after_taking(4);
                sms.drop_after_taking(2);
                north_mail.drop_after_taking(2);
                push.drop_after_taking(2);
                gateway.drop_after_taking(2);
            }
            Self::Throttle => {
                mail.reply_at(Stage::MailFrom, "451 4.7.0 Too many messages, slow down");
                wechat.throttle();
                sms.throttle();
                gateway.throttle();
            }
            Self::Down => {
                _ = tokio::join!(
                    mail.go_down(),
                    wechat.go_down(),
                    sms.go_down(),
                    north_mail.go_down(),
                    push.go_down(),
                    gateway.go_down()
                )
            }
        }
    }
}

impl Fault {
    async fn inject_and_restore(
        self,
        cluster: &mut Cluster,
        vendors: &Vendors,
        random: &mut StdRng,
        failure_log: &mut FailureLog,
    ) -> Result<()> {
        let (any, lasting) = (random.random_range(0..cluster.members.len()), random.random_range(1_000..3_000));
        let sender = *cluster.senders().choose(random).context("no node sends")?;
        match (self, &mut cluster.postgres) {
            (Self::Kill, _) => {
                cluster.members[any].node.kill()?;
                pause(lasting / 3).await;
                cluster.replace(any).await?;
            }
            (Self::Leave, _) => {
                cluster.members[any].node.stop().await?;
                cluster.replace(any).await?;
            }
            (Self::Freeze, _) => {
                // Stall, so that the node freezes with sends in progress, and they are still queued when it resumes.
                vendors.mail.iter().for_each(|server| server.stall_at(Stage::Message));
                pause(600).await;
                cluster.members[sender].node.signal("STOP")?;
                let began = now();
                pause(LEASE.millis().unsigned_abs() + lasting).await;
                failure_log.freezes.push(began..now());
                cluster.members[sender].node.signal("CONT")?;
                pause(300).await;
            }
            (Self::FillDisk, None) => {
                cluster.members[0].node.set_disk_full(true)?;
                pause(lasting).await;
                cluster.members[0].node.set_disk_full(false)?;
            }
            (Self::FillDisk | Self::RestartDatabase, Some(postgres)) => {
                match self {
                    Self::FillDisk => postgres.fill_disk(),
                    _ if random.random() => postgres.crash(),
                    _ => postgres.shut_down(),
                }
                pause(lasting).await;
                postgres.crash();
                postgres.come_up();
            }
            (Self::CutLink | Self::SilenceLink, Some(_)) => {
                let link = cluster.members[any].link.as_ref().context("the node has no link")?;
                if matches!(self, Self::CutLink) {
                    link.cut().await
                } else {
                    link.silence()
                }
                ensure!(!cluster.api(any).is_ready().await?, "a node without its database says that it is ready");
                pause(lasting / 2).await;
                link.restore();
            }
            (Self::SkewClock, Some(_)) => {
                cluster.set_clock_back(sender, *[-3_600, -20, 20, 3_600].choose(random).context("there are skews")?)?;
                cluster.members[sender].node.stop().await?;
                cluster.replace(sender).await?;
                cluster.members[sender].node.logged("clock has moved").await?;
            }
            (_, None) => unreachable!("{self:?} needs PostgreSQL"),
        }
        Ok(())
    }
}
