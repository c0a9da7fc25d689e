//! Property tests of defaulting and of quantities.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tfjob_api::admission::defaults;
use tfjob_api::{Quantity, Settings};

const ROLES: &str = "((Chief|master|PS|Worker|Launcher|board)=[0-3]? ){0,3}";
const FIELDS: &str = "(cleanPodPolicy: (All|None|odd|''), )?(ttlSecondsAfterFinished: [0-9], )?(backoffLimit: [0-9], )?\
    (activeDeadlineSeconds: [0-9], )?(schedulerName: (volcano|kai-scheduler|''), )?(successPolicy: (AllWorkers|odd|''), )?\
    (enableDynamicWorker: (true|false), )?(listAllRoles: true, )?\
    runPolicy: \\{(cleanPodPolicy: (Running|''), )?(cleanPodGraceSeconds: 0, )?(backoffLimit: [0-9], )?\
    (restartScope: Job, )?(schedulingPolicy: \\{minResources: \\{cpu: 0\\.5\\}\\}, )?(suspend: true)?\\}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn defaulting_twice_equals_defaulting_once(roles in ROLES, fields in FIELDS, kind in 0..Kind::ALL.len(), version in "v1(alpha2)?") {
        let kind = Kind::ALL[kind];
        let mut settings = Settings::default();
        settings.default_run_policy.backoff_limit = Some(3);
        let written = manifest(kind, &roles, &fields);
        let mut once = written.clone();
        defaults::on_create(kind, &version, &mut once, &settings);
        let mut twice = once.clone();
        let mut updated = once.clone();
        let mut replaced = written;
        defaults::on_create(kind, &version, &mut twice, &settings);
        defaults::on_update(kind, &mut updated, &once, &settings);
        defaults::on_update(kind, &mut replaced, &once, &settings);
        prop_assert_eq!([&twice, &updated, &replaced], [&once; 3]);
    }

    #[test]
    fn a_quantity_prints_as_text_that_means_the_same(text in "[-+]?[0-9]{1,6}(\\.[0-9]{0,25})?([numkMGT]|[KMGT]i|[eE][-+]?[0-9])?") {
        let quantity: Quantity = text.parse().unwrap();
        prop_assert_eq!(quantity.to_string().parse(), Ok(quantity));
    }

    #[test]
    fn any_other_text_is_such_a_quantity_or_an_error(text in "[-+]?[0-9]{0,25}(\\.[0-9]{0,25})?([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]{1,11})?|.{0,9}") {
        if let Ok(quantity) = text.parse::<Quantity>() {
            prop_assert_eq!(quantity.to_string().parse(), Ok(quantity));
        }
    }
}
