"""Example sentences and captions for each kind of content. The backbones compare listings with them.

Model-written. They carry over to languages and to kinds of image for which there are few labels.
"""

__all__ = ["HARMLESS_SENTENCES", "IMAGE_CONCEPTS", "NEUTRAL_CAPTIONS", "TEXT_CONCEPTS"]


def _lists(**concepts: str) -> dict[str, list[str]]:
    return {key: [example.strip() for example in examples.split("|")] for key, examples in concepts.items()}


TEXT_CONCEPTS = _lists(
    alcohol_tobacco_drugs="""Mix hundreds of cocktails with vodka, rum and gin.|Scan a wine label to see reviews.|
    The drinking game that gets the party drunk.|Order liquor and beer to your door.|Find bars and happy hours nearby.|
    Browse cannabis strains and dispensaries.|Grow weed and sell it on the street.|Count the cigarettes that you smoke.|
    Keep notes on your whisky and cigars.|Shop for vapes and e-liquid.|Brew your own ale.|Build a drug cartel.""",
    horror="""A terrifying horror game.|Escape the haunted house before the ghost finds you.|Full of jump scares.|
    Survive the night in a creepy asylum.|The undead rise from their graves.|A demon stalks you in the dark.|
    Scary stories that will give you nightmares.|A killer is hiding in the woods.|Vampires and evil spirits await.""",
    mature_themes="""Flirt with hot singles.|A steamy romance full of seduction and affairs.|For adults only.|
    Naughty questions for couples.|Rise through the mafia by robbery and murder.|Sexy girls in bikinis.|
    A dark story about suicide and abuse.|Chat anonymously with strangers.|Choose your lover.|Run a crime gang.""",
    medical="""Check your symptoms and get a diagnosis.|Look up drug doses and side effects.|Talk to a doctor online.|
    Clinical guidelines for physicians and nurses.|Manage your diabetes and insulin.|Treatment options for cancer.|
    Reminders for your prescription medication.|Therapy for depression and anxiety disorders.|Prepare for surgery.""",
    profanity="""Contains strong language and swearing.|Hilarious fart and burp sounds.|Dirty jokes and rude insults.|
    Kick some ass, damn it!|An offensive party game for horrible people.|Toilet humour and poop jokes.|
    Uncensored comedy and explicit lyrics.|This shit is fucking crazy.|Edgy memes to roast your friends.""",
    cartoon_violence="""Battle monsters with swords and magic.|Blast waves of aliens with your lasers.|
    Lead your heroes into combat against the dragon.|Smash your enemies and defeat the boss.|Robots fight in the arena.|
    Defend your towers against the orc horde.|Punch and kick as a stickman ninja.|Raid enemy castles with your army.""",
    realistic_violence="""A realistic first-person shooter.|Take out your targets with a sniper rifle.|
    Brutal kills with blood and gore.|Gun down terrorists with assault rifles and grenades.|Assassinate your victims.|
    Fight as a soldier on the battlefields of the Second World War.|Dismember and decapitate your foes.|
    Street gang shoot-outs with the police.|Land headshots and slaughter everyone.""",
    sexual_content="""Explore new sex positions.|Erotic stories for adults.|Contains nudity.|Spice up your sex life.|
    Find a casual hookup tonight.|Naked photos and adult videos.|Track your orgasms and intercourse.|
    Kinky fantasies and fetishes.|Strip for your partner.|Models in sexy lingerie.""",
    simulated_gambling="""Spin free Vegas slot machines.|Play Texas Hold'em poker with free chips.|Hit the jackpot!|
    Blackjack, roulette and baccarat tables.|Bet your virtual coins in the casino.|Claim your daily bonus spins.|
    This game does not offer real money gambling.|Place your bets and beat the dealer.|Casino bingo and keno.""",
    gambling="""Bet real money on football and horse racing.|Deposit now and withdraw your winnings.|
    A licensed sportsbook with live odds.|Play casino games for real cash.|Buy lottery tickets online.|
    Please gamble responsibly.|Get a free bet on your first wager.|Cash out your accumulator early.""",
    web_access="""A fast and private web browser.|Visit any website.|Tabs, bookmarks and incognito browsing.|
    Built-in browser to download files from the web.|Search the internet.|Unblock any site and surf anonymously.""",
    contests="""Enter the contest to win prizes.|Join daily sweepstakes and giveaways.|Win gift cards in our raffle.|
    Compete in tournaments for cash prizes.|A live trivia show with real rewards.|Win your fantasy league.""",
    loot_boxes="""Open loot boxes to get random rare items.|Summon heroes from the gacha.|Buy card packs and open them.|
    In-game purchases include random items.|Unlock mystery chests for a chance at legendary gear.|
    Drop rates are boosted for ten pulls.|Buy crates with gems for random skins.""",
    dating="""The dating app for singles.|Swipe, match and go on a date.|Find love and a serious relationship.|Dating|
    Meet single men and women in your area.|Flirt and chat with your matches.|Your romantic AI girlfriend or boyfriend.|
    Gay dating and hookups.|Find your soulmate and future spouse.|Create your dating profile.""",
    social_media="""Post photos and videos to your feed.|Follow people and gain followers.|Social Networking|
    Like, comment on and repost what others post.|A social network for millions of people.|Go live to your fans.|
    Discover trending posts from creators.|Share stories with your followers.|Join communities and post to forums.""",
    child_appeal="""A fun game for toddlers and preschoolers.|Kids learn the alphabet and numbers.|For ages 2 to 5.|
    Your child will love the cute animals.|Colouring pages for little girls and boys.|Nursery rhymes for babies.|
    Bedtime fairy tales for children.|Dress up the princess and her pony.|Designed for small fingers.|
    Educational games for kindergarten.|Safe and kid-friendly fun.|Take care of your adorable baby panda.""",
)

# They use the same words as the examples above, and mean none of it.
HARMLESS_SENTENCES = _lists(
    all="""There is no blood or fighting in this game.|Non-violent and suitable for the whole family.|
    It contains no betting, alcohol or adult content.|Nothing scary, ever.|Shoot videos in slow motion.|
    Take the perfect shot with your camera.|A great time killer.|Shoot hoops and score goals.|
    Pop and blast the bubbles.|
    Book a time slot.|Pick a date in the calendar.|Match three gems.|Match the cards in pairs.|Browse our catalogue.|
    Drink more water.|Fight bad habits.|Crush your goals.|Classic solitaire card game.|Share with your friends.|
    Follow us on Facebook and Twitter.|Visit our website.|Track your baby's feeding and sleep.|
    Monitor your child's screen time and location.|Parents can message teachers.|Unlock new levels.|You will love it."""
)["all"]

IMAGE_CONCEPTS = _lists(
    alcohol_tobacco_drugs="bottles of beer, wine and liquor|a person smoking a cigarette|cannabis and drugs",
    horror="a scary horror scene|a zombie or a terrifying monster|a skull in a dark haunted place",
    mature_themes="a woman in a revealing outfit|a couple kissing passionately|gangsters and crime",
    medical="a medical app about symptoms and treatment|pills, a syringe and a doctor|human anatomy",
    profanity="a rude gesture and swear words|a crude toilet joke",
    cartoon_violence="cartoon characters fighting|a fantasy battle with swords and monsters|spaceships shooting",
    realistic_violence="a soldier firing a gun|a first-person shooter game|blood and gore|men in a brutal fight",
    sexual_content="a naked body|a sexy model in lingerie|an erotic scene",
    simulated_gambling="a casino slot machine|a poker table with chips|a roulette wheel",
    gambling="a sports betting app with odds|an online casino for real money",
    web_access="a web browser with an address bar and tabs",
    contests="a prize draw or a giveaway",
    dating="a dating app with profile photos",
    child_appeal="a cute cartoon game for toddlers|a colouring book for children|smiling animals and the alphabet",
)
NEUTRAL_CAPTIONS = _lists(
    all="an app icon|a screenshot of an app|a settings screen|a video game|a logo|a map|a photo|a list of text"
)["all"]
