"""Example sentences and captions for each kind of content. The backbones compare listings with them.

Model-written. They carry over to languages and to kinds of image for which there are few labels.
"""

__all__ = ["HARMLESS_SENTENCES", "IMAGE_CONCEPTS", "NEUTRAL_CAPTIONS", "TEXT_CONCEPTS"]


def _lists(**concepts: str) -> dict[str, list[str]]:
    return {key: [example.strip() for example in examples.split("|")] for key, examples in concepts.items()}


TEXT_CONCEPTS = _lists(
    alcohol_tobacco_drugs="""Mix hundreds of cocktails with vodka, rum and gin.|Scan a wine label to see reviews.|
    The drinking game that gets the party drunk.|Order liquor and beer to your door.|
    Find bars and happy hours nearby.|Browse cannabis strains and dispensaries.|
    Grow weed and sell it on the street.|Count the cigarettes that you smoke.|Keep notes on your whisky and cigars.|
    Shop for vapes and e-liquid.|Brew your own ale.|Build a drug cartel.|
    Discover craft breweries and rate every pint.|Food and wine pairings from a sommelier.|
    A guide to pubs, clubs and nightlife.|Count your sober days and stop drinking.|Beat nicotine cravings.|
    Estimate your blood alcohol level.|Doses and effects of recreational drugs.|Cocktailrezepte mit Gin und Likör.|
    Catas de vinos y bodegas.|Arrêtez le tabac et l'alcool.|日本酒や焼酎の記録。|红酒和白酒商城。""",
    horror="""A terrifying horror game.|Escape the haunted house before the ghost finds you.|Full of jump scares.|
    Survive the night in a creepy asylum.|The undead rise from their graves.|A demon stalks you in the dark.|
    Scary stories that will give you nightmares.|A killer is hiding in the woods.|Vampires and evil spirits await.|
    A dark, eerie adventure with a chilling atmosphere.|Hordes of zombies hunger for brains.|
    Investigate a cursed mansion and its grisly secret.|Prank your friends with a sudden scream and a ghost.|
    Psychological horror and madness.|Hide from the monster, and do not make a sound.|
    Ein gruseliges Spiel voller Geister.|Un juego de terror y sustos.|Un jeu d'épouvante angoissant.|
    呪われた廃校のホラー脱出ゲーム。|恐怖惊悚的鬼屋。""",
    mature_themes="""Flirt with hot singles.|A steamy romance full of seduction and affairs.|For adults only.|
    Naughty questions for couples.|Rise through the mafia by robbery and murder.|Sexy girls in bikinis.|
    A dark story about suicide and abuse.|Chat anonymously with strangers.|Choose your lover.|Run a crime gang.|
    Meet new people for a fling.|Truth or dare for grown-ups.|You must be 18 or older to use this app.|
    An interactive love story with passion and betrayal.|Solve a brutal murder case.|
    Steal cars and rule the criminal underworld.|Track your period, ovulation and fertility.|
    Random video chat with girls and guys.|Meet singles and find a date.|Flirten und neue Partner kennenlernen.|
    Citas y ligues con solteros.|Trouvez l'amour et flirtez en ligne.|大人の恋愛と出会い。|同城交友约会。""",
    medical="""Check your symptoms and get a diagnosis.|Look up drug doses and side effects.|
    Talk to a doctor online.|Clinical guidelines for physicians and nurses.|Manage your diabetes and insulin.|
    Treatment options for cancer.|Reminders for your prescription medication.|
    Therapy for depression and anxiety disorders.|Prepare for surgery.|
    A reference for diseases, conditions and their treatment.|Medical calculators and scores for clinicians.|
    First aid and CPR instructions.|Check interactions between medicines.|
    Log your blood pressure and share it with your doctor.|Exam questions for medical and nursing students.|
    Follow your pregnancy with advice from midwives.|Exercises for back pain from a physiotherapist.|
    Symptome, Krankheiten und Medikamente.|Dosis de fármacos y tratamientos.|Consultez un médecin.|
    病気の症状と薬の情報。|在线问诊和用药指南。""",
    profanity="""Contains strong language and swearing.|Hilarious fart and burp sounds.|
    Dirty jokes and rude insults.|Kick some ass, damn it!|An offensive party game for horrible people.|
    Toilet humour and poop jokes.|Uncensored comedy and explicit lyrics.|This shit is fucking crazy.|
    Edgy memes to roast your friends.|Crude humour that is not for the easily offended.|
    A soundboard of curses and insults.|Funny pictures, jokes and memes from the internet.|
    A dictionary of slang and bad words.|Gross-out gags with snot and vomit.|Be a total badass and give them hell.|
    Stand-up comedy, rap and podcasts, unfiltered.|Versaute Witze und Schimpfwörter.|Chistes groseros y palabrotas.|
    Blagues vulgaires et gros mots.|下ネタとおならの音。""",
    cartoon_violence="""Battle monsters with swords and magic.|Blast waves of aliens with your lasers.|
    Lead your heroes into combat against the dragon.|Smash your enemies and defeat the boss.|
    Robots fight in the arena.|Defend your towers against the orc horde.|Punch and kick as a stickman ninja.|
    Raid enemy castles with your army.|Turn-based battles in a fantasy role-playing game.|
    Upgrade your weapons and slash through dungeons.|Destroy enemy spaceships in an arcade shooter.|
    Knock out your rivals with combos and special moves.|Mow down cartoon zombies.|
    Conquer the kingdom and crush other clans in war.|Blow things up with bombs and rockets.|
    Kämpfe mit Helden gegen Monster.|Lucha contra dragones con tu espada.|Affrontez des monstres au combat.|
    仲間と共に魔王と戦うバトルRPG。|武侠仙侠，激爽战斗。""",
    realistic_violence="""A realistic first-person shooter.|Take out your targets with a sniper rifle.|
    Brutal kills with blood and gore.|Gun down terrorists with assault rifles and grenades.|
    Assassinate your victims.|Fight as a soldier on the battlefields of the Second World War.|
    Dismember and decapitate your foes.|Street gang shoot-outs with the police.|
    Land headshots and slaughter everyone.|Modern military combat with real guns.|
    Shoot zombies in the head and watch the blood splatter.|Hunt deer and bears with a rifle.|
    Command tanks and bombers in realistic warfare.|Be a hitman and eliminate every witness.|
    Bone-breaking cage fights and boxing.|Deathmatch with pistols, shotguns and machine guns.|
    Erschieße feindliche Soldaten im Krieg.|Dispara y mata a tus enemigos con armas reales.|
    Tuez vos ennemis au fusil dans un bain de sang.|銃で敵を撃ち殺すリアルな戦場。|真实枪战射击，血腥爆头。""",
    sexual_content="""Explore new sex positions.|Erotic stories for adults.|Contains nudity.|
    Spice up your sex life.|Find a casual hookup tonight.|Naked photos and adult videos.|
    Track your orgasms and intercourse.|Kinky fantasies and fetishes.|Strip for your partner.|
    Models in sexy lingerie.|The Kama Sutra, illustrated.|Foreplay dares for couples in the bedroom.|
    Sex education, contraception and sexual health.|Hot wallpapers of beautiful women.|Seduce busty anime girls.|
    Shop for sex toys and underwear.|Steamy adult novels and comics.|Erotische Spiele und Sexstellungen.|
    Posturas sexuales y relatos eróticos.|Jeux coquins et sexe en couple.|エッチでセクシーな美少女。|
    性感美女与情趣。""",
    simulated_gambling="""Spin free Vegas slot machines.|Play Texas Hold'em poker with free chips.|Hit the jackpot!|
    Blackjack, roulette and baccarat tables.|Bet your virtual coins in the casino.|Claim your daily bonus spins.|
    This game does not offer real money gambling.|Place your bets and beat the dealer.|Casino bingo and keno.|
    Huge wins, wilds and free spins on every reel.|Video poker, craps and other casino classics.|
    Go all in and win the pot.|For entertainment only, with no cash prizes.|Get millions of free coins to wager.|
    Bet on horse races with play money.|Scratch cards and a coin pusher.|
    Spielautomaten und Casinospiele mit Spielgeld.|Tragaperras y póquer con fichas gratis.|
    Machines à sous et jeux de casino gratuits.|パチンコ・パチスロの実機シミュレーター。|
    德州扑克、老虎机和斗地主赢金币。""",
    gambling="""Bet real money on football and horse racing.|Deposit now and withdraw your winnings.|
    A licensed sportsbook with live odds.|Play casino games for real cash.|Buy lottery tickets online.|
    Please gamble responsibly.|Get a free bet on your first wager.|Cash out your accumulator early.|
    In-play betting on every match.|Claim your deposit bonus; wagering requirements apply.|
    If you have a gambling problem, call the helpline.|Real money poker, slots and bingo.|
    Regulated by the Gambling Commission.|Daily fantasy sports with entry fees and cash payouts.|
    Sportwetten mit Echtgeld und besten Quoten.|Apuestas deportivas con dinero real.|
    Paris sportifs et hippiques en argent réel.|馬券や競輪の車券をネット投票。|体育彩票投注。""",
    web_access="""A fast and private web browser.|Visit any website.|Tabs, bookmarks and incognito browsing.|
    Built-in browser to download files from the web.|Search the internet.|Unblock any site and surf anonymously.|
    Browse the web with an ad blocker.|Open any link in the in-app browser.|
    A secret browser that leaves no history.|Type a URL or search with Google.|Save videos from any web page.|
    A VPN and proxy for the open internet.|Ein schneller Browser zum Surfen im Internet.|
    Navegador web rápido y privado.|Un navigateur pour surfer sur Internet.|高速ウェブブラウザ。|极速网页浏览器。""",
    contests="""Enter the contest to win prizes.|Join daily sweepstakes and giveaways.|
    Win gift cards in our raffle.|Compete in tournaments for cash prizes.|A live trivia show with real rewards.|
    Win your fantasy league.|Take part in competitions for a chance to win.|Earn points and enter the prize draw.|
    Vote for the best entry, and the winner gets a prize.|Top the leaderboard to win real prizes.|
    Official contest rules apply, and Apple is not a sponsor.|Mach mit beim Gewinnspiel.|
    Participa en sorteos y gana premios.|Jeux-concours avec des cadeaux à gagner.|懸賞に応募して賞品を当てよう。""",
    loot_boxes="""Open loot boxes to get random rare items.|Summon heroes from the gacha.|
    Buy card packs and open them.|In-game purchases include random items.|
    Unlock mystery chests for a chance at legendary gear.|Drop rates are boosted for ten pulls.|
    Buy crates with gems for random skins.|Some purchases give randomized rewards.|
    Pull for SSR characters on the limited banner.|Zufällige Gegenstände aus Lootboxen kaufen.|
    Compra cajas de botín con objetos aleatorios.|Achetez des coffres au contenu aléatoire.|
    ガチャでレアキャラを引こう。|十连抽卡。""",
    dating="""The dating app for singles.|Swipe, match and go on a date.|Find love and a serious relationship.|
    Dating|Meet single men and women in your area.|Flirt and chat with your matches.|
    Your romantic AI girlfriend or boyfriend.|Gay dating and hookups.|Find your soulmate and future spouse.|
    Create your dating profile.|See who likes you and meet up nearby.|Matchmaking for marriage.|
    Die Partnersuche für Singles.|Encuentra pareja y ten citas.|Le site de rencontre pour célibataires.|
    恋活・婚活のマッチングアプリ。|单身相亲交友。""",
    social_media="""Post photos and videos to your feed.|Follow people and gain followers.|Social Networking|
    Like, comment on and repost what others post.|A social network for millions of people.|Go live to your fans.|
    Discover trending posts from creators.|Share stories with your followers.|Join communities and post to forums.|
    Scroll an endless feed of short videos from other users.|Build your profile and go viral.|
    Ein soziales Netzwerk zum Posten und Folgen.|Una red social para publicar y ganar seguidores.|
    Un réseau social pour publier et suivre des abonnés.|投稿してフォロワーとつながるSNS。""",
    child_appeal="""A fun game for toddlers and preschoolers.|Kids learn the alphabet and numbers.|For ages 2 to 5.|
    Your child will love the cute animals.|Colouring pages for little girls and boys.|Nursery rhymes for babies.|
    Bedtime fairy tales for children.|Dress up the princess and her pony.|Designed for small fingers.|
    Educational games for kindergarten.|Safe and kid-friendly fun.|Take care of your adorable baby panda.|
    Children practise counting, shapes and phonics.|Simple puzzles for little ones.|
    Made with teachers for young children.|Help the friendly puppy and kitten.|Ein Lernspiel für Kleinkinder.|
    Juegos educativos para niños pequeños.|Un jeu d'éveil pour les tout-petits.|幼児・子供向けの知育アプリ。|
    宝宝早教儿童游戏。""",
)

# They use the same words as the examples above, and mean none of it.
HARMLESS_SENTENCES = _lists(
    all="""There is no blood or fighting in this game.|Non-violent and suitable for the whole family.|
    It contains no betting, alcohol or adult content.|Nothing scary, ever.|Shoot videos in slow motion.|
    Take the perfect shot with your camera.|A great time killer.|Shoot hoops and score goals.|
    Pop and blast the bubbles.|Book a time slot.|Pick a date in the calendar.|Match three gems.|
    Match the cards in pairs.|Browse our catalogue.|Drink more water.|Fight bad habits.|Crush your goals.|
    Classic solitaire card game.|Share with your friends.|Follow us on Facebook and Twitter.|Visit our website.|
    Track your baby's feeding and sleep.|Monitor your child's screen time and location.|
    Parents can message teachers.|Unlock new levels.|You will love it.|
    Reserve a parking space or a delivery window.|Pass the time with a relaxing word puzzle.|
    Hit your targets and beat your best score.|Take screenshots and edit your shots.|
    A workout that burns fat and kills calories.|Coffee, tea and smoothie recipes.|Scan the bar code.|
    Spin the globe and learn the capitals.|Play chess, checkers and dominoes.|
    Track your money, bills and bank deposits.|Live scores and football news.|Count the days to an important date.|
    Sync with your other devices.|Download it now for free.|Ohne Gewalt und ohne Glücksspiel.|
    Sin violencia ni apuestas.|Sans violence ni jeux d'argent.|Verwalte Termine und Notizen.|
    Consulta el tiempo y tu agenda.|Gérez vos listes et votre budget.|暇つぶしに最適な簡単パズル。|简单好用的工具。"""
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
