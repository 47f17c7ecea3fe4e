"""Fifty functions of the kind that ETL jobs hold. They are model-written, and were fixed before the compiler was begun.

This needs only the standard library, so that every Python version can load it.
"""

import hashlib
import json
import math
import re
import unicodedata
from datetime import date, datetime, timedelta
from decimal import Decimal
from urllib.parse import urlparse

CORPUS = []


def takes(arguments, result):
    def register(function):
        CORPUS.append((function, arguments.split(), result))
        return function

    return register


COUNTRY_NAMES = {"DE": "Germany", "FR": "France", "US": "United States", "BR": "Brazil"}
RATES = {"EUR": 1.08, "GBP": 1.27, "USD": 1, "JPY": 0.0067}
FREE_MAIL = {"gmail.com", "yahoo.com", "outlook.com"}
BOTS = ["bot", "crawler", "spider"]
TAX_BANDS = [(10_000, 0.0), (40_000, 0.2), (150_000, 0.4)]
EMAIL = re.compile(r"^[\w.+-]+@[\w-]+\.[\w.-]+$")
HOLIDAYS = {date(2024, 1, 1), date(2024, 12, 25)}
STOP_WORDS = frozenset(["the", "a", "of", "and"])


@takes("int", "string")
def age_group(age):
    if age is None:
        return "unknown"
    if age < 18:
        return "minor"
    elif 18 <= age < 35:
        return "18-34"
    elif 35 <= age < 65:
        return "35-64"
    return "65+"


@takes("string", "string")
def clean_name(name):
    return name.strip().title() if name else None


@takes("string", "string")
def email_domain(email):
    if email and "@" in email:
        return email.split("@")[1].lower()
    return None


@takes("string", "boolean")
def is_valid_email(email):
    return bool(email and EMAIL.match(email))


@takes("string", "boolean")
def is_business_address(email):
    return email is not None and email.rpartition("@")[2] not in FREE_MAIL


@takes("string", "string")
def mask_card(number):
    if not number or len(number) < 4:
        return number
    return "*" * (len(number) - 4) + number[-4:]


@takes("string", "string")
def format_phone(phone):
    digits = re.sub(r"\D", "", phone or "")
    if len(digits) == 11 and digits.startswith("1"):
        digits = digits[1:]
    if len(digits) != 10:
        return None
    return f"({digits[:3]}) {digits[3:6]}-{digits[6:]}"


@takes("string", "int")
def to_int(text):
    try:
        return int(text)
    except (TypeError, ValueError):
        return None


@takes("string", "double")
def parse_price(text):
    try:
        return float(text.replace("$", "").replace(",", ""))
    except Exception:
        return 0.0


@takes("double", "double")
def to_celsius(fahrenheit):
    return round((fahrenheit - 32) * 5 / 9, 1) if fahrenheit is not None else None


@takes("double double double double", "double")
def haversine(lat1, lon1, lat2, lon2):
    if None in (lat1, lon1, lat2, lon2):
        return None
    lat1, lon1, lat2, lon2 = map(math.radians, [lat1, lon1, lat2, lon2])
    a = math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 6371 * 2 * math.asin(math.sqrt(a))


@takes("bigint bigint", "double")
def click_rate(clicks, views):
    try:
        return clicks / views
    except ZeroDivisionError:
        return 0.0


@takes("double string", "double")
def to_dollars(amount, currency):
    rate = RATES.get(currency)
    if amount is None or rate is None:
        return None
    return round(amount * rate, 2)


@takes("string", "string")
def country_name(code):
    return COUNTRY_NAMES.get(code.upper(), "Other") if code else "Unknown"


@takes("double", "double")
def tax_rate(income):
    for limit, rate in TAX_BANDS:
        if income <= limit:
            return rate
    return 0.45


@takes("string", "boolean")
def is_bot(agent):
    return any(word in (agent or "").lower() for word in BOTS)


@takes("string", "string")
def device(agent):
    if agent is None:
        return "unknown"
    agent = agent.lower()
    if "ipad" in agent or "tablet" in agent:
        return "tablet"
    if "mobile" in agent and "windows" not in agent:
        return "phone"
    return "desktop"


@takes("timestamp", "string")
def part_of_day(at):
    hour = at.hour
    if 5 <= hour < 12:
        return "morning"
    if 12 <= hour < 17:
        return "afternoon"
    if 17 <= hour < 22:
        return "evening"
    return "night"


@takes("timestamp", "timestamp")
def quarter_hour(at):
    return at.replace(minute=at.minute // 15 * 15, second=0, microsecond=0) if at else None


@takes("date", "boolean")
def is_working_day(day):
    return day.weekday() < 5 and day not in HOLIDAYS


@takes("date", "string")
def fiscal_quarter(day):
    if day is None:
        return None
    year = day.year + 1 if day.month >= 10 else day.year
    return "FY{}-Q{}".format(year % 100, (day.month + 2) % 12 // 3 + 1)


@takes("date date", "int")
def age_on(born, day):
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


@takes("timestamp timestamp", "double")
def minutes_between(start, end):
    if start and end:
        return (end - start).total_seconds() / 60.0
    return None


@takes("date", "date")
def week_start(day):
    return day - timedelta(days=day.weekday())


@takes("string", "date")
def parse_date(text):
    for layout in ("%Y-%m-%d", "%d/%m/%Y", "%Y%m%d"):
        try:
            return datetime.strptime(text, layout).date()
        except (ValueError, TypeError):
            continue
    return None


@takes("bigint", "string")
def epoch_to_text(millis):
    return datetime.fromtimestamp(millis / 1000).strftime("%Y-%m-%d %H:%M:%S")


@takes("bigint", "string")
def duration_text(seconds):
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return "%d:%02d:%02d" % (hours, minutes, seconds)


@takes("double", "string")
def money_text(amount):
    return "n/a" if amount is None else f"${amount:,.2f}"


@takes("bigint", "string")
def size_text(size):
    for unit in ["B", "KB", "MB", "GB"]:
        if abs(size) < 1024:
            return f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:.1f} TB"


@takes("int", "string")
def zip_code(number):
    return str(number).zfill(5) if number is not None else None


@takes("string", "string")
def slug(title):
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")


@takes("string", "int")
def status_code(line):
    match = re.search(r'" (\d{3}) ', line)
    return int(match.group(1)) if match else -1


@takes("string", "string")
def pseudonym(text):
    return hashlib.sha256(text.encode("utf-8")).hexdigest() if text else None


@takes("string", "string")
def initials(name):
    return "".join(part[0].upper() for part in name.split())


@takes("string", "int")
def word_count(text):
    return len(text.split()) if text else 0


@takes("string", "array<string>")
def tokens(text):
    return [word for word in text.lower().split() if word not in STOP_WORDS]


@takes("string", "struct<first:string,last:string>")
def split_name(name):
    parts = name.strip().split(" ", 1)
    return (parts[0], parts[1] if len(parts) > 1 else None)


@takes("string string string", "string")
def address(street, city, code):
    return ", ".join(filter(None, [street, city, code]))


@takes("string", "bigint")
def ip_number(ip):
    a, b, c, d = (int(part) for part in ip.split("."))
    return (a << 24) + (b << 16) + (c << 8) + d


@takes("string", "boolean")
def to_flag(text):
    if text is None:
        return None
    return text.strip().lower() in ("y", "yes", "true", "1")


def clamp(value, low, high):
    return max(low, min(high, value))


@takes("int double boolean", "int")
def risk_score(late_payments, debt_ratio, is_new):
    score = 0
    if late_payments and late_payments > 2:
        score += 40
    if debt_ratio is not None and debt_ratio > 0.5:
        score += int(debt_ratio * 50)
    if is_new:
        score += 10
    return clamp(score, 0, 100)


@takes("double", "double")
def log_or_zero(value):
    if value is None or math.isnan(value) or value <= 0:
        return 0.0
    return math.log1p(value)


@takes("array<bigint>", "double")
def mean(values):
    return sum(values) / len(values) if values else None


@takes("string", "string")
def extension(path):
    name = path.rsplit("/", 1)[-1]
    return name[name.rfind(".") + 1 :].lower() if "." in name else ""


@takes("string", "string")
def json_city(text):
    try:
        return json.loads(text)["address"]["city"]
    except (KeyError, TypeError, ValueError):
        return None


@takes("string", "string")
def host(url):
    return urlparse(url).netloc if url else None


@takes("string", "string")
def without_accents(text):
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


@takes("string", "boolean")
def passes_luhn(number):
    total = 0
    for position, digit in enumerate(reversed(number)):
        value = int(digit) * (2 if position % 2 else 1)
        total += value - 9 if value > 9 else value
    return total % 10 == 0


@takes("decimal(12,2) int", "decimal(14,2)")
def line_total(price, quantity):
    return (price * quantity * Decimal("1.19")).quantize(Decimal("0.01"))


@takes("string", "string")
def only_alphanumeric(text):
    return "".join(character for character in text if character.isalnum()) if text is not None else None
