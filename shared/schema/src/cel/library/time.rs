//! Timestamps, and the parts of timestamps and durations.

use chrono::{Offset, TimeZone};
use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use regex::regex;

use super::conversions::NANOS_PER_SECOND;
use super::{Args, Function, Overload, Since, method};
use crate::cel::types::Type::{Duration, Int, String as Text, Timestamp};
use crate::cel::value::{Fault, NO_OVERLOAD, OVERFLOW, Outcome, Val};

const UNIX_EPOCH: DateTime = civil::date(1970, 1, 1).at(0, 0, 0, 0);
const EARLIEST: DateTime = civil::date(1, 1, 1).at(0, 0, 0, 0);

/// An instant, with the offset from UTC in which it was written.
#[derive(Clone, Copy, Debug)]
pub(in crate::cel) struct Time {
    since_epoch: SignedDuration,
    offset_minutes: i32,
}

impl Time {
    pub const EPOCH: Time = Time { since_epoch: SignedDuration::ZERO, offset_minutes: 0 };

    /// RFC 3339 as Go reads it: capital letters only, no leap second, and digits past the ninth dropped.
    pub fn parse(text: &str) -> Option<Time> {
        let syntax = regex!(
            r"(?x) ^([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-5][0-9]) (?:([.,][0-9]{1,9})[0-9]*)?
              (?:Z|([+-](?:[01][0-9]|2[0-4]):(?:[0-5][0-9]|60)))$"
        );
        let parts = syntax.captures(text)?;
        let local: DateTime = format!("{}{}", &parts[1], parts.get(2).map_or("", |part| part.as_str())).parse().ok()?;
        let offset_minutes = parts.get(3).map_or(Some(0), |offset| parse_offset(offset.as_str()))?;
        let since_epoch = local.duration_since(UNIX_EPOCH) - SignedDuration::from_mins(offset_minutes.into());
        Some(Time { since_epoch, offset_minutes })
    }

    pub fn unix_nanos(self) -> i128 {
        self.since_epoch.as_nanos()
    }

    /// Fails outside the years 1 to 9999.
    pub(super) fn shifted(self, nanos: i128) -> Outcome<Time> {
        let [earliest, latest] = [EARLIEST, DateTime::MAX].map(|bound| bound.duration_since(UNIX_EPOCH).as_nanos());
        let nanos = Some(self.unix_nanos() + nanos).filter(|nanos| (earliest..=latest).contains(nanos));
        Ok(Time { since_epoch: SignedDuration::from_nanos_i128(nanos.ok_or(OVERFLOW)?), ..self })
    }

    pub fn is_earliest(self) -> bool {
        self.since_epoch == EARLIEST.duration_since(UNIX_EPOCH)
    }

    pub(super) fn text(self) -> Outcome<String> {
        let local = self.on_clock(self.offset_minutes * 60)?;
        let minutes = self.offset_minutes.abs();
        Ok(match self.offset_minutes {
            0 => format!("{local}Z"),
            offset => format!("{local}{}{:02}:{:02}", if offset < 0 { '-' } else { '+' }, minutes / 60, minutes % 60),
        })
    }

    fn on_clock(self, offset_seconds: i32) -> Outcome<DateTime> {
        let local = UNIX_EPOCH.checked_add(self.since_epoch + SignedDuration::from_secs(offset_seconds.into()));
        local.or(Err(Fault::Unsupported("it reads a local time after the year 9999")))
    }
}

/// A method's name, its code, and its code with a stricter offset.
macro_rules! reader {
    ($name:literal, $read:expr) => {
        ($name, |args| part(args, $read), |args| check_offset(args).and_then(|()| part(args, $read)))
    };
}

pub(super) fn declare() -> Vec<Overload> {
    let of_timestamp: [(&str, Function, Function); 10] = [
        reader!("getFullYear", |time| time.year().into()),
        reader!("getMonth", |time| i64::from(time.month()) - 1),
        reader!("getDate", |time| time.day().into()),
        reader!("getDayOfMonth", |time| i64::from(time.day()) - 1),
        reader!("getDayOfYear", |time| i64::from(time.day_of_year()) - 1),
        reader!("getDayOfWeek", |time| time.weekday().to_sunday_zero_offset().into()),
        reader!("getHours", |time| time.hour().into()),
        reader!("getMinutes", |time| time.minute().into()),
        reader!("getSeconds", |time| time.second().into()),
        reader!("getMilliseconds", |time| time.millisecond().into()),
    ];
    let mut all = vec![
        method("getHours", &[Duration], Int, |args| whole_units(args, 3600 * NANOS_PER_SECOND)),
        method("getMinutes", &[Duration], Int, |args| whole_units(args, 60 * NANOS_PER_SECOND)),
        method("getSeconds", &[Duration], Int, |args| whole_units(args, NANOS_PER_SECOND)),
        method("getMilliseconds", &[Duration], Int, |args| whole_units(args, NANOS_PER_SECOND / 1000)),
    ];
    for (name, code, strict_code) in of_timestamp {
        all.extend([
            method(name, &[Timestamp], Int, code),
            method(name, &[Timestamp, Text], Int, code).until(Since::CelGo29),
            method(name, &[Timestamp, Text], Int, strict_code),
        ]);
    }
    all
}

fn whole_units(args: &Args, unit_nanos: i64) -> Outcome {
    let Val::Duration(nanos) = args.values[0] else { return Err(NO_OVERLOAD) };
    Ok(Val::Int(nanos / unit_nanos))
}

fn part(args: &Args, read: fn(DateTime) -> i64) -> Outcome {
    let Val::Timestamp(time) = args.values[0] else { return Err(NO_OVERLOAD) };
    let offset_seconds = match args.text(1).unwrap_or_default() {
        "" | "UTC" => 0,
        "Local" => return Err(Fault::Unsupported("it reads the API server's own time zone")),
        offset if offset.contains(':') => {
            parse_offset(offset).ok_or(Fault::error("an offset is not like -08:00"))? * 60
        }
        zone => offset_seconds_in(zone, time).ok_or(Fault::error("a time zone is unknown"))?,
    };
    Ok(Val::Int(read(time.on_clock(offset_seconds)?)))
}

/// Refuses an offset whose minutes are not from 0 to 59.
fn check_offset(args: &Args) -> Outcome<()> {
    let minutes = args.text(1)?.split_once(':').and_then(|(_, minutes)| minutes.parse::<i64>().ok());
    match minutes {
        None | Some(0..60) => Ok(()),
        Some(_) => Err(Fault::error("an offset's minutes are not from 0 to 59")),
    }
}

fn parse_offset(text: &str) -> Option<i32> {
    let (hours, minutes) = text.split_once(':')?;
    let (hours, minutes) = (i32::from(hours.parse::<i16>().ok()?), i32::from(minutes.parse::<i16>().ok()?));
    Some(hours * 60 + if text.starts_with('-') { -minutes } else { minutes })
}

/// From the database that the `cel` crate links anyway.
fn offset_seconds_in(zone: &str, time: Time) -> Option<i32> {
    let seconds = time.unix_nanos().div_euclid(NANOS_PER_SECOND.into());
    let local = zone.parse::<chrono_tz::Tz>().ok()?.timestamp_opt(seconds.try_into().ok()?, 0).single()?;
    Some(local.offset().fix().local_minus_utc())
}
