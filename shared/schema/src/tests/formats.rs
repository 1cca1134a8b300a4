use crate::formats::Format;

fn check(name: &str, valid: &[&str], invalid: &[&str]) {
    let format = Format::named(name).unwrap();
    valid.iter().for_each(|text| assert!((format.accepts)(text), "{name} should accept {text:?}"));
    invalid.iter().for_each(|text| assert!(!(format.accepts)(text), "{name} should refuse {text:?}"));
}

#[test]
fn addresses() {
    check(
        "uri",
        &["https://u:p@a.example:1/x y?%", "/path", "//a b", "*", "db:5432", "http://[fe80::1%25eth0]:80", "http://"],
        &["", "a.example", "http://a b/", "http://a:b/", "/%zz", "http://[a]/", "http://%41/", "1a://b", "/\n"],
    );
    check(
        "email",
        &["a@b", "A B <a@b.example>", "\"a b\"@c", "a@b (work)", "a@[10.0.0.1]", "team: a@b;"],
        &["", "a", "a@@b", "a..b@c", "a@b.", "a@b, c@d", "A <a@b", "a@[b]"],
    );
    check(
        "hostname",
        &["a", "a-b", "a-", "node-1.example", "bücher.example"],
        &["", "node-1", "a.b", "a.b1", "1.2.3.4", "a.example.", "-a.example", "a_b.example", &"a".repeat(64)],
    );
    check("ipv4", &["10.0.0.1", "010.00.0.1", "::ffff:10.0.0.1"], &["10.0.0", "10.0.0.256", "::1", " 10.0.0.1"]);
    check("ipv6", &["::1", "::ffff:10.0.0.1"], &["10.0.0.1", "fe80::1%eth0", ":::"]);
    check("cidr", &["10.0.0.1/8", "010.0.0.0/8", "fd00::/64"], &["10.0.0.0", "10.0.0.0/33"]);
    check("mac", &["00:1a:2b:3c:4d:5e", "00-1A-2B-3C-4D-5E", "001a.2b3c.4d5e"], &["00:1a:2b", "00:1a-2b:3c:4d:5e"]);
}

#[test]
fn times() {
    check("date", &["2024-02-29", "0000-01-01"], &["2026-02-29", "2026-2-8", "20260208"]);
    check(
        "date-time",
        &["2026-02-28t10:00:00z", "2026-02-28T23:59:59,5+99:99", "2026-02-28T10:00:00ZTail"],
        &["2026-02-28T10:00:00", "2026-02-28 10:00:00Z", "2026-02-28T24:00:00Z", "2026-02-28T23:59:60Z"],
    );
    check(
        "duration",
        &["0", "1h30m", "3 Weeks", "P1D", "1y 2d"],
        &["", "10", "1y", "soon", "1d 99999999999999999999s"],
    );
}

#[test]
fn identifiers_and_encodings() {
    let uuid = |version, variant| format!("123e4567-e89b-{version}2d3-{variant}456-426614174000");
    check("uuid", &[&uuid(1, 'c'), "123E4567E89B12D3A456426614174000"], &["123e4567"]);
    check("uuid3", &[&uuid(3, 'c')], &[&uuid(4, 'a')]);
    check("uuid4", &[&uuid(4, 'A')], &[&uuid(4, 'c'), &uuid(5, 'a')]);
    check("uuid5", &[&uuid(5, '8')], &[&uuid(4, '8')]);
    check("isbn10", &["0-321-75104-3", "080442957X"], &["0321751044", "X804429570", "9780321751041"]);
    check("isbn13", &["978 0321751041"], &["9780321751042", "0321751043"]);
    check("isbn", &["0321751043", "9780321751041"], &[""]);
    check("creditcard", &["4111 1111 1111 1111", "378282246310005"], &["4111111111111112", "0000000000000000"]);
    check("ssn", &["123-45 6789"], &["123456789"]);
    check("hexcolor", &["#fff", "a0b1c2"], &["#ffff", "#ggg"]);
    check("rgbcolor", &["rgb(0, 25 ,255)"], &["rgb(0,0,256)", "rgb(00,0,0)", "rgb(0,0)"]);
    check("bsonobjectid", &["507f1f77bcf86cd799439011"], &["507f1f77"]);
    check("byte", &["aGk=", "aR=="], &["", "aGk", "a===", "aG-_"]);
}
